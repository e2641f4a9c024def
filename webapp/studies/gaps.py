"""What is known to be missing from a study, beyond what its own files show."""

from collections.abc import Collection

from django.db.models import QuerySet
from django.utils.timezone import now

from ml.findings import Gap
from webapp.studies.models import KnownGap, Study


def known_gaps(study: Study) -> list[Gap]:
    return [Gap(cause=each.cause) for each in _rows(study)]


def missing_numbers(study: Study) -> set[int]:
    """The Instance Numbers whose absence `known_gaps` already explains."""
    return {each.number for each in _rows(study) if each.number}


def note_damage(study: Study, instance_uids: Collection[str]) -> None:
    """Those that an analysis could not read whole. A mended copy may then replace them."""
    current = study.instances.filter(replaced=False, received_at__lte=study.claimed_at or now())
    current.filter(damaged=True).exclude(uid__in=instance_uids).update(damaged=False)
    current.filter(uid__in=instance_uids).update(damaged=True)


def _rows(study: Study) -> list[KnownGap]:
    if study.quarantine_number:
        return []
    here = study.instances.values("uid")
    return list(KnownGap.objects.filter(study_uid=study.uid).exclude(instance_uid__in=here))


def state_gaps(stored: QuerySet[KnownGap], gaps: list[KnownGap]) -> bool:
    """Put these gaps in the place of those. True if that changes what is missing."""
    if sorted(stored.values_list("cause", flat=True)) == sorted(gap.cause for gap in gaps):
        return False
    stored.delete()
    KnownGap.objects.bulk_create(gaps)
    return True
