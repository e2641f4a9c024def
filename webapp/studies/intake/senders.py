"""DICOM does not say when a study is complete, so the node watches what its sender does."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Lock, get_ident

from django.conf import settings
from django.utils import timezone

from webapp.jobs.celery import Queue, wake
from webapp.studies.models import State, Study

TICK_S = 0.5
MARGIN = timedelta(seconds=2)  # by which a wait is kept ahead of the clock
IDLE_LIMIT = timedelta(seconds=30)  # some senders leave an association open for days
TRANSFER_LIMIT = timedelta(minutes=15)
_WRITTEN_WITHIN_S = 10


def quiet_period(recordings: int) -> timedelta:
    """Who has sent several recordings is likelier to send one more."""
    return timedelta(seconds=settings.ENVIRONMENT.quiet_seconds) * min(recordings, 2)


@dataclass
class _Connection:
    ae_title: str
    active_at: datetime  # its opening, or its last object
    study_id: int | None = None  # of its last object


@dataclass
class _Wait:
    ae_title: str
    quiet_at: datetime  # a connection that opens later is not taken to be for this study
    until: datetime


class Senders:
    """Keeps a study unsettled while a connection may be bringing more of it.

    Each connection has a thread of its own, which calls the first three methods.
    """

    def __init__(self) -> None:
        self._connections: dict[int, _Connection] = {}
        self._waits: dict[int, _Wait] = {}
        self._lock = Lock()

    def connected(self, ae_title: str) -> None:
        with self._lock:
            self._connections[get_ident()] = _Connection(ae_title, timezone.now())

    def received(self, ae_title: str, study: Study | None) -> None:
        if study is None:
            return
        with self._lock:
            self._connections[get_ident()] = _Connection(ae_title, timezone.now(), study.pk)
            if study.settles_at and study.settles_at > timezone.now():
                self._waits[study.pk] = _Wait(ae_title, study.settles_at, study.settles_at)

    def left(self) -> None:
        with self._lock:
            self._connections.pop(get_ident(), None)

    def tick(self) -> None:
        now = timezone.now()
        with self._lock:
            ending = {pk: wait for pk, wait in self._waits.items() if wait.until < now + MARGIN}
            busy = [pk for pk, wait in ending.items() if self._is_sending(pk, wait, now)]
            settled = [pk for pk, wait in ending.items() if pk not in busy and wait.until <= now]
            until = now + 2 * MARGIN
            for pk in busy:
                self._waits[pk].until = until
            for pk in settled:
                del self._waits[pk]
        if busy:
            Study.objects.filter(pk__in=busy, settles_at__lt=until).update(settles_at=until)
            delay_analysis(busy, until)
        if settled:
            wake(Queue.ANALYSIS)
            wake(Queue.DELIVERY)

    def _is_sending(self, study_id: int, wait: _Wait, now: datetime) -> bool:
        silences = [
            now - each.active_at
            for each in self._connections.values()
            if each.study_id == study_id
            or (
                each.study_id is None
                and each.ae_title == wait.ae_title
                and each.active_at <= wait.quiet_at
            )
        ]
        if not silences:
            return False
        return min(silences) < IDLE_LIMIT or (min(silences) < TRANSFER_LIMIT and _is_spooling())


senders = Senders()


def _is_spooling() -> bool:
    """Whether any object is coming in. A long video takes minutes."""
    for path in settings.HOME.spool.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < _WRITTEN_WITHIN_S:
                return True
    return False


def delay_analysis(study_ids: list[int], until: datetime) -> None:
    """Of those that are waiting for more. One whose turn has come keeps it."""
    waiting = Study.objects.filter(pk__in=study_ids, state=State.RECEIVED)
    waiting.filter(due_at__range=(timezone.now(), until)).update(due_at=until)
