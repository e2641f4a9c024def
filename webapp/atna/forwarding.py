"""The trail is its own queue: a mark in the database moves on once a batch is known to be taken."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from webapp.atna.collector import Collector, configured_collector
from webapp.atna.messages import frames
from webapp.audit.chain import last_link
from webapp.audit.models import Event, Forwarding
from webapp.config.environment import SettingError
from webapp.jobs.retries import OUTAGE_PAUSE

logger = logging.getLogger(__name__)

BATCH = 2000
TURN = timedelta(minutes=1)  # after which another worker sends the same batch


@dataclass(frozen=True)
class Backlog:
    entries: int
    since: datetime | None  # when the oldest of them was made
    error: str


def backlog() -> Backlog | None:
    """None where no collector was ever configured. Cheap enough for every scrape of the metrics."""
    mark = Forwarding.objects.first() or Forwarding()
    if not (
        mark.pk or configured_collector()
    ):  # perhaps only the worker has the variables or files
        return None
    owed = Event.objects.filter(number__gt=mark.sent).order_by("number")
    since = owed.values_list("at", flat=True).first()
    return Backlog(max(0, last_link().number - mark.sent), since, mark.error)


def forward(collector: Collector) -> None:
    """Until all is sent, the collector fails, or another worker has the turn."""
    while True:
        mark, _ = Forwarding.objects.get_or_create(pk=1)
        end = min(last_link().number, mark.sent + BATCH)
        ours = Forwarding.objects.filter(sent=mark.sent)
        if end <= mark.sent or mark.due_at > timezone.now():
            return
        if not ours.filter(due_at=mark.due_at).update(due_at=timezone.now() + TURN):
            return
        try:
            collector.send(_frames(mark.sent + 1, end))
        except (OSError, UnicodeError, SettingError) as error:
            cause = f"The collector cannot be used: {error}"
            if cause != mark.error:
                logger.warning("Audit messages wait. %s", cause)
            ours.update(error=cause, due_at=timezone.now() + OUTAGE_PAUSE)
            return
        ours.update(sent=end, error="", due_at=timezone.now())


def _frames(first: int, last: int) -> Iterator[bytes]:
    events = Event.objects.filter(number__range=(first, last)).order_by("number")
    for event in events.prefetch_related("sightings"):
        yield from frames(event)
