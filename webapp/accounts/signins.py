"""Put sign-ins and lockouts in the trail."""

from typing import Any

from django.conf import settings
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from webapp.accounts.models import User
from webapp.accounts.sessions import session_of
from webapp.accounts.users import UNKNOWN
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record, record_unless_repeated


@receiver(user_logged_in)
def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    session_of(request).begin()
    detail = "" if user.is_local else f"Through {user.issuer}."
    record(Action.SIGNED_IN, user.username, address=address_of(request), detail=detail)


@receiver(user_logged_out)
def signed_out(request: HttpRequest, user: User | None, **_: Any) -> None:
    if user:
        record(Action.SIGNED_OUT, user.username, address=address_of(request))


@receiver(user_login_failed)
def sign_in_failed(credentials: dict[str, str], request: HttpRequest | None, **_: Any) -> None:
    """django-axes has counted the failure by now, since its app comes first."""
    # An unknown name is left out: it is often a password typed into the wrong box.
    user = User.objects.filter(username=credentials.get("username", "")).first()
    actor, address = user.username if user else UNKNOWN, address_of(request)
    failures = getattr(request, "axes_failures_since_start", None)  # not counted while locked
    detail = "Disabled." if user and not user.is_active else "" if failures else "Locked."
    # A locked name is refused without the cost of a hash, so a script could fill the trail.
    note = record if failures else record_unless_repeated
    note(Action.SIGN_IN_FAILED, actor, address=address, detail=detail)
    if failures and failures >= settings.AXES_FAILURE_LIMIT:
        old, new = {"locked": False}, {"locked": True}
        detail = f"After {failures} wrong passwords."
        record(Action.LOCKED_OUT, actor, address=address, detail=detail, old=old, new=new)
