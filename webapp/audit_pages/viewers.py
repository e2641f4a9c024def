"""Who saw a patient, in which ways, and how many times."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, Max, Min, QuerySet

from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.audit.trail import SYSTEM

ACCESS_TYPES = {
    "Opened": [Action.VIEWED],
    "Played": [Action.PLAYED],
    "Edited or signed": [
        Action.EDITED,
        Action.SIGNED,
        Action.PATIENT_CORRECTED,
        Action.RECALL_CHANGED,
        Action.WITHDRAWN,
    ],
    "Took a copy": [Action.DOWNLOADED, Action.EXPORTED, Action.AUDIT_EXPORTED],
    "In a list": [Action.LISTED, Action.SEARCHED, Action.QUALITY_VIEWED],
    "Labelled, nameless": [Action.LABELLED],
    "In this trail": [Action.AUDIT_VIEWED],
    "Other": [],  # such as sending the study, or being refused
}
_ACCESS_TYPE_OF = {
    action.value: access for access, actions in ACCESS_TYPES.items() for action in actions
}


@dataclass
class Viewer:
    name: str
    first: datetime
    last: datetime
    addresses: set[str] = field(default_factory=set)
    accesses: Counter[str] = field(default_factory=Counter)

    def sorted_addresses(self) -> list[str]:
        return sorted(self.addresses)

    def counts(self) -> list[int]:
        return [self.accesses[access] for access in ACCESS_TYPES]


def viewers(events: QuerySet[Event]) -> list[Viewer]:
    """The latest first."""
    groups = events.exclude(actor=SYSTEM).order_by().values_list("actor", "address", "action")
    found: dict[str, Viewer] = {}
    for actor, address, action, count, first, last in groups.annotate(
        Count("pk"), Min("at"), Max("at")
    ):
        viewer = found.setdefault(actor, Viewer(actor, first, last))
        viewer.first, viewer.last = min(viewer.first, first), max(viewer.last, last)
        viewer.addresses.update(filter(None, [address]))
        viewer.accesses[_ACCESS_TYPE_OF.get(action, "Other")] += count
    return sorted(found.values(), key=lambda viewer: viewer.last, reverse=True)
