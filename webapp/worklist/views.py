from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_unless_repeated
from webapp.studies.models import State, Study

STUDIES_PER_PAGE = 50


@allow(Role.CLINICIAN)
@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.select_related("result")
    page = Paginator(studies, STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    viewer, address = request.user.get_username(), address_of(request)
    record_unless_repeated(Action.LISTED, viewer, address=address, detail=f"Page {page.number}")
    changing = not page or any(study.in_progress or study.state == State.ANALYSED for study in page)
    return render(request, "worklist/list.html", {"page": page, "changing": changing})
