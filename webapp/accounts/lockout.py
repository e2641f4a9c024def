"""How django-axes locks a name after wrong passwords, whether or not an account has that name."""

from collections.abc import Mapping
from contextlib import AbstractContextManager

from axes.models import AccessAttempt
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.common.locks import locked


def digest(username: str) -> str:
    """All that is kept of a typed name, which is often a password in the wrong box."""
    return salted_hmac("lockout", username, algorithm="sha256").hexdigest()


def digest_of_attempt(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    return digest((credentials or request.POST).get("username", ""))


def one_attempt_at_a_time(username: str) -> AbstractContextManager[None]:
    """A failure is counted only after its slow hash, so parallel guesses would all be checked."""
    return locked(f"sign-in-{digest(username)[:2]}")  # names share locks, which bounds their files


def counted_by(request: HttpRequest, credentials: object) -> list[str]:
    """Not by address: a whole ward may share one, and a guesser may have many."""
    return ["username"]


def no_address(request: HttpRequest) -> None:
    """The trail has it."""


def refuse(request: HttpRequest, response: HttpResponse, credentials: object) -> HttpResponse:
    """The form has already said why."""
    response.status_code = 429
    return response


def is_locked_out(request: HttpRequest | None) -> bool:
    return getattr(request, "axes_locked_out", False)


def explanation() -> str:
    minutes = settings.ENVIRONMENT.lockout_minutes
    return (
        f"Too many wrong passwords. Wait {minutes} minute{'s' * (minutes != 1)}, "
        "or ask an administrator to unlock the account."
    )


def state_of(users: list[User]) -> list[str]:
    locked = _locked_digests()
    return [
        "disabled"
        if not user.is_active
        else "locked"
        if digest(user.username) in locked
        else "active"
        for user in users
    ]


@transaction.atomic
def unlock(user: User, *, actor: str, address: str = "") -> bool:
    """Says whether it was locked."""
    was_locked = digest(user.username) in _locked_digests()
    AccessAttempt.objects.filter(username=digest(user.username)).delete()
    if was_locked:
        old, new = {"locked": True}, {"locked": False}
        record(Action.USER_CHANGED, actor, address=address, detail=user.username, old=old, new=new)
    return was_locked


def forget_old_attempts() -> None:
    AccessAttempt.objects.exclude(pk__in=_recent_attempts()).delete()


def _recent_attempts() -> QuerySet:
    since = timezone.now() - settings.AXES_COOLOFF_TIME
    return AccessAttempt.objects.filter(attempt_time__gte=since)


def _locked_digests() -> set[str]:
    names = _recent_attempts().values("username").annotate(failures=Sum("failures_since_start"))
    return {each["username"] for each in names.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}
