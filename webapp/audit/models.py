import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from webapp.audit.actions import Action

STUDIES_PER_BLOCK = 60
Blocks = list[tuple[int, int]]
_LABELS = {action.value: str(action.label) for action in Action}


def label_of(action: str) -> str:
    return _LABELS.get(action, action)


def _page_index(first: str, *others: str) -> models.Index:
    """It holds the other filters too, so that a rare combination reads no rows."""
    return models.Index(name=f"audit_by_{first}", fields=[first, "at", "id", *others])


class Event(models.Model):
    """An entry. Triggers refuse every change but the one that gives it its place in the chain."""

    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=32)  # an Action; a new one needs no migration
    actor = models.TextField()  # a name, not a link: the trail outlives users and peers
    address = models.TextField(blank=True)
    # A constraint would make each writer wait for whoever has locked the study.
    study = models.ForeignKey(
        "studies.Study", models.PROTECT, null=True, related_name="events", db_constraint=False
    )
    study_uid = models.TextField(blank=True)
    patient_id = models.TextField(blank=True)
    patient_id_issuer = models.TextField(blank=True)
    patient_name = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    old = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    new = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    seal = models.TextField(blank=True)
    # These two are set just after the commit.
    number = models.BigIntegerField(null=True, unique=True)
    link = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(name="audit_by_time", fields=["at", "id"]),
            _page_index("action", "actor", "address"),
            _page_index("actor", "action", "address"),
            _page_index("address", "action", "actor"),
            models.Index(name="audit_by_patient", fields=["patient_id"]),
            models.Index(name="audit_waiting", fields=["id"], condition=models.Q(number=None)),
        ]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"

    def get_action_display(self) -> str:
        return label_of(self.action)

    def shown(self) -> list[int]:
        """The IDs of the studies whose patients it named in a list or an export."""
        return [pk for sighting in self.sightings.all() for pk in sighting.study_ids()]

    def count_shown(self) -> int:
        return sum(sighting.bits.bit_count() for sighting in self.sightings.all())

    def changes(self) -> list[tuple[str, str, str]]:
        """The name, the old and the new text of each value that differs."""
        old, new = self.old or {}, self.new or {}
        names = [name for name in sorted(old | new) if old.get(name) != new.get(name)]
        return [(name, _as_text(old.get(name)), _as_text(new.get(name))) for name in names]


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Sighting(models.Model):
    """Studies that a list or an export showed: a bit each, so neighbours share a row."""

    event = models.ForeignKey(Event, models.PROTECT, related_name="sightings")
    block = models.BigIntegerField()
    bits = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="audit_by_block", fields=["block", "bits", "event"])]

    def __str__(self) -> str:
        return f"sighting {self.pk}"

    def study_ids(self) -> list[int]:
        return studies_in(self.block, self.bits)


def studies_in(block: int, bits: int) -> list[int]:
    first = block * STUDIES_PER_BLOCK
    return [first + bit for bit in range(STUDIES_PER_BLOCK) if bits >> bit & 1]


def blocks_of(study_ids: Iterable[int]) -> Blocks:
    bits: dict[int, int] = defaultdict(int)
    for each in study_ids:
        block, bit = divmod(each, STUDIES_PER_BLOCK)
        bits[block] |= 1 << bit
    return sorted(bits.items())


class Forwarding(models.Model):
    """One row: how far the collector has taken the trail."""

    sent = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)
    due_at = models.DateTimeField(default=timezone.now)  # ahead while a worker sends, or pauses

    def __str__(self) -> str:
        return f"forwarded up to entry {self.sent}"
