from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.playback.timeline import draw_timeline
from webapp.studies.models import KeyPicture, Study

EVENTS_PER_PAGE = 25


@allow(Role.CLINICIAN)
@require_safe
def study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study.objects.select_related("result"), pk=pk)
    record_request(request, Action.VIEWED, study)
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
    return render(request, "review/study.html", context)


@allow(Role.CLINICIAN)
@require_safe
def key_picture(request: HttpRequest, pk: int, layer: str) -> FileResponse:
    return FileResponse(getattr(get_object_or_404(KeyPicture, pk=pk), layer).open("rb"))
