"""What is known to be missing from a study, beyond what its own files show."""

from collections.abc import Collection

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
    return [] if study.namesake else list(KnownGap.objects.filter(study_uid=study.uid))
