"""Who saw a patient."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, F, Max, Min, Q, Value, When

from webapp.audit.actions import Action
from webapp.audit.models import Event, Sighting, blocks_of
from webapp.audit.trail import SYSTEM
from webapp.studies.models import Study

WAYS = {
    "Opened": [Action.VIEWED],
    "Played": [Action.PLAYED],
    "Edited or signed": [Action.EDITED, Action.SIGNED, Action.LABELLED],
    "Took a copy": [Action.DOWNLOADED, Action.EXPORTED, Action.AUDIT_EXPORTED],
    "In a list": [Action.LISTED, Action.SEARCHED, Action.QUALITY_VIEWED],
    "In this trail": [Action.AUDIT_VIEWED],
    "Other": [],  # such as sending the study, or being refused
}
_WAY_OF = {action.value: way for way, actions in WAYS.items() for action in actions}


@dataclass
class Viewer:
    name: str
    first: datetime
    last: datetime
    addresses: set[str] = field(default_factory=set)
    ways: Counter[str] = field(default_factory=Counter)

    def sorted_addresses(self) -> list[str]:
        return sorted(self.addresses)

    def counts(self) -> list[int]:
        return [self.ways[way] for way in WAYS]


def about_studies(study_ids: Iterable[int], *more: Q) -> Q:
    """Entries of these studies, and those of the lists that showed one."""
    ids = list(study_ids)
    parts: list[Any] = [Event.objects.filter(each).order_by().values("pk") for each in more]
    if blocks := blocks_of(ids):
        own_bits = Case(*(When(block=block, then=Value(bits)) for block, bits in blocks))
        near = Sighting.objects.filter(block__in=[block for block, _ in blocks])
        parts.append(near.alias(own=F("bits").bitand(own_bits)).filter(own__gt=0).values("event"))
    own = Event.objects.filter(study__in=ids).order_by().values("pk")
    return Q(pk__in=own.union(*parts, all=True))


def about_patient(patient_id: str) -> Q:
    ids = Study.objects.filter(patient_id=patient_id).values_list("pk", flat=True)
    return about_studies(ids, Q(patient_id=patient_id))


def viewers(patient_id: str) -> list[Viewer]:
    """The latest first."""
    events = Event.objects.filter(about_patient(patient_id)).exclude(actor=SYSTEM).order_by()
    groups = events.values_list("actor", "address", "action")
    found: dict[str, Viewer] = {}
    for actor, address, action, count, first, last in groups.annotate(
        Count("pk"), Min("at"), Max("at")
    ):
        viewer = found.setdefault(actor, Viewer(actor, first, last))
        viewer.first, viewer.last = min(viewer.first, first), max(viewer.last, last)
        viewer.addresses.update(filter(None, [address]))
        viewer.ways[_WAY_OF.get(action, "Other")] += count
    return sorted(found.values(), key=lambda viewer: viewer.last, reverse=True)
