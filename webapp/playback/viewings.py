"""One audit entry for a viewing, however many ranges and frames it fetches."""

from datetime import timedelta
from threading import Lock

from django.http import HttpRequest
from django.utils import timezone

from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record_request
from webapp.studies.models import Study

LONGEST_VIEWING = timedelta(hours=1)

_recording = Lock()  # two cameras start at the same moment


def record_playing(request: HttpRequest, study: Study) -> None:
    """A viewing ends when the same person opens the study again."""
    with _recording:
        if _latest(request, study) != Action.PLAYED:
            record_request(request, Action.PLAYED, study)


def record_picture(request: HttpRequest, study: Study) -> None:
    """Still frames and short loops are part of the study's page, unless fetched without it."""
    with _recording:
        if not _latest(request, study):
            record_request(request, Action.VIEWED, study, detail="Single frames.")


def _latest(request: HttpRequest, study: Study) -> str | None:
    own = study.events.filter(
        action__in=[Action.VIEWED, Action.PLAYED],
        actor=request.user.get_username(),
        address=address_of(request),
        at__gte=timezone.now() - LONGEST_VIEWING,
    )
    return own.order_by("-id").values_list("action", flat=True).first()
