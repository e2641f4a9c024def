from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from webapp.audit.models import Action
from webapp.audit.trail import address_of, record, record_unless_repeated
from webapp.studies.models import KeyPicture, State, Study
from webapp.studies.timeline import draw_timeline

STUDIES_PER_PAGE = 50
EVENTS_PER_PAGE = 25


@require_safe
def study_list(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.select_related("result")
    page = Paginator(studies, STUDIES_PER_PAGE).get_page(request.GET.get("page"))
    viewer, address = request.user.get_username(), address_of(request)
    record_unless_repeated(Action.LISTED, viewer, address=address, detail=f"Page {page.number}")
    changing = not page or any(study.in_progress or study.state == State.ANALYSED for study in page)
    return render(request, "studies/list.html", {"page": page, "changing": changing})


@require_safe
def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("result"), pk=pk)
    record(Action.VIEWED, request.user.get_username(), study, address=address_of(request))
    context = {
        "study": study,
        "namesakes": Study.objects.filter(uid=study.uid).exclude(pk=pk).order_by("id")[:10],
        "events": Paginator(study.events.all(), EVENTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    if result := study.result:
        context |= {
            "result": result,
            "findings": result.findings,
            "timeline": draw_timeline(result.load_track(), result.findings),
            "pictures": result.key_pictures.all(),
        }
    return render(request, "studies/study.html", context)


@require_safe
def key_picture(request: HttpRequest, pk: int, layer: str) -> FileResponse:
    return FileResponse(getattr(get_object_or_404(KeyPicture, pk=pk), layer).open("rb"))
