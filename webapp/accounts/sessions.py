"""Sessions whose row expires when their user is idle, and at a fixed time at the latest."""

from datetime import datetime, timedelta
from typing import Any, cast

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import record

LIMIT_KEY = "limit"
WORTH_A_WRITE = timedelta(seconds=5)


class SessionStore(db.SessionStore):
    _ends_at: datetime | None = None

    def begin(self) -> None:
        limit = timezone.now() + timedelta(hours=settings.ENVIRONMENT.session_hours)
        self[LIMIT_KEY] = limit.isoformat()

    def get_expiry_date(self, **kwargs: Any) -> datetime:
        idle = timezone.now() + timedelta(minutes=settings.ENVIRONMENT.idle_minutes)
        return min(idle, self._limit or idle)

    def note_activity(self) -> None:
        """Only the date is written, so that what a parallel request stores is not overwritten."""
        ends_at = self.get_expiry_date()
        if self._ends_at and abs(ends_at - self._ends_at) > WORTH_A_WRITE:
            Session.objects.filter(pk=self.session_key).update(expire_date=ends_at)
            self._ends_at = ends_at

    @property
    def standing(self) -> dict[str, Any]:
        """What a page needs to know to warn its user, and to close in time."""
        user, ends_at = self.get(SESSION_KEY), self._ends_at or self.get_expiry_date()
        return {
            "user": user,
            "secondsLeft": (ends_at - timezone.now()).total_seconds(),
            "isFinal": bool(self._limit and self._limit - ends_at <= WORTH_A_WRITE),
        }

    @property
    def _limit(self) -> datetime | None:
        return datetime.fromisoformat(self[LIMIT_KEY]) if LIMIT_KEY in self else None

    def _get_session_from_db(self) -> Session | None:
        row: Session | None = super()._get_session_from_db()  # type: ignore[misc]
        self._ends_at = row.expire_date if row else None
        return row


def session_of(request: HttpRequest) -> SessionStore:
    return cast(SessionStore, request.session)


def is_activity(request: HttpRequest) -> bool:
    """Opening a page or sending something. So no poll counts, even one that does not own up."""
    is_read = request.method in ("GET", "HEAD")
    is_page = "text/html" in request.headers.get("Accept", "")
    return (is_page or not is_read) and "X-Background" not in request.headers


def end_sessions(user: User) -> None:
    for row in Session.objects.all():
        if row.get_decoded().get(SESSION_KEY) == str(user.pk):
            row.delete()


def clear_expired() -> None:
    """They hold the text of searches, and their end belongs in the trail."""
    expired = Session.objects.filter(expire_date__lt=timezone.now())
    for row in expired:
        user = User.objects.filter(pk=row.get_decoded().get(SESSION_KEY, 0)).first()
        with transaction.atomic():
            deleted, _ = expired.filter(pk=row.pk).delete()
            if deleted and user:
                ended = timezone.localtime(row.expire_date).isoformat(" ", "seconds")
                record(Action.SIGNED_OUT, user.username, detail=f"The session ran out at {ended}.")
