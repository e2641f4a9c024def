"""Read the whole trail, a batch at a time, and name all that is wrong with it."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from webapp.audit import chain, heads
from webapp.audit.actions import Action
from webapp.audit.chain import Head
from webapp.audit.models import Blocks, Event
from webapp.audit.seals import PLACE_LENGTH, SEALED, known_keys

BATCH = 5000
MOST_FAULTS = 1000
ALTERED = "altered, forged, or sealed with a key that is not known here"
MOVED = "out of order"
SPLICED = "not linked to the entry before"
REMOVED = "removed"
NOTES = (Action.TRAIL_CUT, Action.RESTORED, Action.FAULTS_ACKNOWLEDGED)
GUARDS = {
    "sqlite": (7, "sqlite_master WHERE type = 'trigger' AND name"),
    "postgresql": (5, "pg_trigger WHERE tgenabled = 'A' AND tgname"),
}
SIGHTING = ("sightings__block", "sightings__bits")
ACTION, AT, DETAIL, NEW = map(SEALED.index, ("action", "at", "detail", "new"))

Row = tuple[int, str, str, list[Any], Blocks]  # number, link, seal, values, sightings


@dataclass(frozen=True)
class Fault:
    text: str
    evidence: str = ""  # so that acknowledging one change does not cover a second

    @property
    def name(self) -> str:
        return _digest(self.text, self.evidence)


@dataclass
class FaultRange:
    """Neighbouring entries with the same fault."""

    kind: str
    first: int
    last: int
    evidence: str

    def fault(self) -> Fault:
        one = self.first == self.last
        which = f"Entry {self.first} is" if one else f"Entries {self.first} to {self.last} are"
        return Fault(f"{which} {self.kind}.", self.evidence)


@dataclass(frozen=True)
class Verification:
    head: Head
    faults: list[Fault]
    acknowledged: list[Fault]

    @property
    def summary(self) -> str:
        checked = f"Checked up to entry {self.head.number}"
        if self.faults:
            return f"{checked}: the trail is NOT intact. New faults: {len(self.faults)}."
        if self.acknowledged:
            return f"{checked}: no new fault. Acknowledged faults: {len(self.acknowledged)}."
        return f"{checked}: the trail is intact."


def verify(expected: Iterable[Head] = ()) -> Verification:
    # Heads first: one written while we read would lie beyond what we have read.
    kept = {head for store in heads.stores() for head in store.heads().values()}
    walk = Walk()
    faults = [
        Fault(heads.describe_loss(head))
        for head in sorted({*kept, *expected})
        if not head.is_in_chain()
    ]
    for row in _linked_rows():
        walk.step(*row)
    for _, _, seal, values, blocks in _rows(chain.waiting()):
        if not walk.read(seal, values, blocks):
            walk.notes.append(Fault(f"Row {values[0]}, outside the chain, is {ALTERED}.", seal))
    faults = [each.fault() for each in walk.stretches] + walk.notes + faults
    known = [each for each in faults if each.name in walk.acknowledged]
    new = [each for each in faults if each.name not in walk.acknowledged]
    # These are mended, not acknowledged.
    if not _is_guarded():
        new.append(Fault("A trigger that keeps the trail append-only is missing or disabled."))
    if len(walk.stretches) == MOST_FAULTS:
        new.append(Fault(f"Only the first {MOST_FAULTS} damaged stretches are listed."))
    return Verification(walk.end, new, known)


class Walk:
    def __init__(self) -> None:
        self.end = Head()
        self.stretches: list[FaultRange] = []
        self.notes: list[Fault] = []
        self.acknowledged: set[str] = set()
        self._keys = known_keys()
        self._previous_is_sound = True

    def step(self, number: int, link: str, seal: str, values: list[Any], blocks: Blocks) -> None:
        if number > self.end.number + 1:
            self._blame(REMOVED, self.end.number + 1, number - 1, link)
            self._previous_is_sound = False
        fault = self._misplacement(number, link, seal)
        if not self.read(seal, values, blocks):
            fault = ALTERED
        if fault:
            self._blame(fault, number, number, link, seal, values, blocks)
        self.end, self._previous_is_sound = Head(number, link), not fault

    def read(self, seal: str, values: list[Any], blocks: Blocks) -> bool:
        """Whether the entry is genuine. If so, heed what it says about the trail itself."""
        if not any(key.seal(values, blocks) == seal for key in self._keys):
            return False
        action = values[ACTION]
        if action == Action.FAULTS_ACKNOWLEDGED:
            self.acknowledged.update(values[NEW]["faults"])
        elif action in NOTES:
            restored = "A backup was restored, so the entries made after it are not here."
            what = restored if action == Action.RESTORED else values[DETAIL]
            self.notes.append(Fault(f"{values[AT]:%Y-%m-%d %H:%M:%S} UTC: {what}", seal))
        return True

    def _misplacement(self, number: int, link: str, seal: str) -> str | None:
        if any(key.link(number, seal, self.end.link) == link for key in self._keys):
            return None
        if not any(key.place(number, seal) == link[:PLACE_LENGTH] for key in self._keys):
            return MOVED
        return SPLICED if self._previous_is_sound else None

    def _blame(self, kind: str, first: int, last: int, *evidence: Any) -> None:
        latest = self.stretches[-1] if self.stretches else None
        if latest and (latest.kind, latest.last + 1) == (kind, first):
            latest.last, latest.evidence = last, _digest(latest.evidence, evidence)
        elif len(self.stretches) < MOST_FAULTS:
            self.stretches.append(FaultRange(kind, first, last, _digest(evidence)))


def _digest(*things: Any) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]


def _linked_rows() -> Iterator[Row]:
    """Up to where the chain ends now, with no transaction that writers could have to wait for."""
    linked = Event.objects.exclude(number=None).order_by("number")
    numbers, end = linked.values_list("number", flat=True), chain.last_link().number
    start = numbers.first()
    while start is not None and start <= end:
        stop = min(start + BATCH - 1, end)
        yield from _rows(linked.filter(number__range=(start, stop)))
        start = numbers.filter(number__gt=stop).first()


def _rows(events: QuerySet[Event]) -> Iterator[Row]:
    """In one query, so that an entry is never seen without its sightings."""
    rows = events.values_list("number", "link", "seal", *SEALED, *SIGHTING)
    for _, same in groupby(rows, itemgetter(3)):
        joined = list(same)
        number, link, seal, *values, block, _ = joined[0]
        blocks = [] if block is None else sorted(row[-2:] for row in joined)
        yield number, link, seal, values, blocks


def _is_guarded() -> bool:
    count, triggers = GUARDS[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {triggers} LIKE 'audit%'")
        return bool(cursor.fetchone()[0] >= count)
