from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_unless_repeated
from webapp.studies import outcomes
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


@allow(Role.CLINICIAN)
@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    try:
        outcomes.retry(study.pk, actor=request.user.get_username())
    except InputError as error:
        messages.warning(request, f"There is {error}.")
    else:
        messages.success(request, "The study is queued again.")
    return _back(request, otherwise=study.get_absolute_url())


def _back(request: HttpRequest, otherwise: str) -> HttpResponse:
    address = request.POST.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, None)
    return redirect(address if is_ours else otherwise)
