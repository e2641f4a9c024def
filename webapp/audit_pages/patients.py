"""Which studies and entries are a patient's. An ID means one person only under one issuer."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Case, F, Q, QuerySet, Value, When

from webapp.audit.actions import Action
from webapp.audit.models import Event, Sighting, blocks_of
from webapp.studies.models import Study


@dataclass(frozen=True)
class Misfiling:
    """A time during which a study bore a patient's details, before they were corrected."""

    since: int  # the ID of the entry that began it; 0 if the study came so
    correction: Event

    @property
    def issuer(self) -> str:
        return self.correction.old["patient_id_issuer"]  # type: ignore[index]

    def entries(self) -> QuerySet[Event]:
        during = Q(pk__gte=self.since, pk__lte=self.correction.pk)
        return Event.objects.filter(during, about_studies([self.correction.study_id or 0]))


@dataclass(frozen=True)
class PatientIdentity:
    id: str
    issuer: str

    @property
    def studies(self) -> QuerySet[Study]:
        return Study.objects.filter(patient_id=self.id, patient_id_issuer=self.issuer)

    @cached_property
    def misfilings(self) -> list[Misfiling]:
        """Of studies that are now another patient's."""
        own = set(self.studies.values_list("pk", flat=True))
        found = (each for each in _misfilings(self.id) if each.issuer == self.issuer)
        return [each for each in found if each.correction.study_id not in own]

    def entries(self) -> Q:
        """All of their studies, whose video was theirs under any name, and of the misfiled ones."""
        misfiled = (Q(pk__in=each.entries().values("pk")) for each in self.misfilings)
        return about_studies(self.studies.values_list("pk", flat=True), *misfiled)


def patients_with(patient_id: str) -> list[PatientIdentity]:
    """One for each issuer, now or before a correction."""
    studies = Study.objects.filter(patient_id=patient_id).order_by()
    issuers = {*studies.values_list("patient_id_issuer", flat=True).distinct()}
    issuers |= {each.issuer for each in _misfilings(patient_id)}
    return [PatientIdentity(patient_id, issuer) for issuer in sorted(issuers)]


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


def _misfilings(patient_id: str) -> list[Misfiling]:
    """From the sealed trail, and not from what the study now says of its past."""
    found, began = [], dict[int | None, int]()
    for correction in Event.objects.filter(action=Action.PATIENT_CORRECTED).order_by("pk"):
        if (correction.old or {}).get("patient_id") == patient_id:
            found.append(Misfiling(began.get(correction.study_id, 0), correction))
        began[correction.study_id] = correction.pk
    return found
