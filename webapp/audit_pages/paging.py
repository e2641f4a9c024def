"""Pages that start at an entry, not at an offset: the last is as quick as the first."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import QueryDict

from webapp.audit.models import Event

ENTRIES_PER_PAGE = 50
READ_AT_ONCE = 2000


@dataclass(frozen=True)
class Page:
    entries: list[Event]  # the newest first
    has_newer: bool
    has_older: bool


def page_of(events: QuerySet[Event], query: QueryDict) -> Page:
    if mark := _entry(query.get("after", "")):
        newer = events.filter(at__gte=mark.at).exclude(at=mark.at, pk__lte=mark.pk)
        ids = _first(newer.order_by("at", "id"), ENTRIES_PER_PAGE + 1)
        if len(ids) > ENTRIES_PER_PAGE:
            return Page(_load(ids[:-1]), has_newer=True, has_older=True)
    mark = _entry(query.get("before", ""))
    ids = _first(_older(events, mark), ENTRIES_PER_PAGE + 1)
    return Page(_load(ids[:ENTRIES_PER_PAGE]), mark is not None, len(ids) > ENTRIES_PER_PAGE)


def batches(events: QuerySet[Event]) -> Iterator[list[int]]:
    """The IDs of them all, the newest first."""
    mark = None
    while ids := _first(_older(events, mark), READ_AT_ONCE):
        yield ids
        mark = Event.objects.get(pk=ids[-1])


def _older(events: QuerySet[Event], mark: Event | None) -> QuerySet[Event]:
    if mark:
        events = events.filter(at__lte=mark.at).exclude(at=mark.at, pk__gte=mark.pk)
    return events.order_by("-at", "-id")


def _first(events: QuerySet[Event], count: int) -> list[int]:
    """IDs alone, which the indexes give without reading a row."""
    return list(events.values_list("id", flat=True)[:count])


def _load(ids: list[int]) -> list[Event]:
    return list(_older(Event.objects.filter(pk__in=ids), None).prefetch_related("sightings"))


def _entry(text: str) -> Event | None:
    is_id = text.isdecimal() and len(text) < 18
    return Event.objects.filter(pk=int(text)).first() if is_id else None
