"""The one way into the audit trail."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest
from django.utils import timezone

from webapp.audit.actions import Action
from webapp.audit.models import Event

if TYPE_CHECKING:
    from webapp.studies.models import Study

SYSTEM = "Clearlumen"
REPEAT_WINDOW = timedelta(minutes=1)

Values = dict[str, Any] | None


def record(
    action: Action,
    actor: str,
    study: "Study | None" = None,
    *,
    address: str = "",
    detail: str = "",
    old: Values = None,
    new: Values = None,
) -> None:
    Event.objects.create(
        action=action, actor=actor, study=study, address=address, detail=detail, old=old, new=new
    )


def record_request(
    request: HttpRequest, action: Action, study: "Study | None" = None, **more: Any
) -> None:
    record(action, request.user.get_username(), study, address=address_of(request), **more)


def record_unless_repeated(
    action: Action, actor: str, study: "Study | None" = None, *, address: str, detail: str = ""
) -> None:
    """For what a machine may repeat many times a minute."""
    recent = Event.objects.filter(action=action, at__gte=timezone.now() - REPEAT_WINDOW)
    if not recent.filter(actor=actor, study=study, address=address, detail=detail).exists():
        record(action, actor, study, address=address, detail=detail)


def address_of(request: HttpRequest | None) -> str:
    return request.META.get("REMOTE_ADDR", "") if request else ""
