"""A study waits for the recordings that an archive lists. One that never comes is a gap."""

from collections.abc import Iterable, Set

from django.db import transaction

from dicom_node.services.contents import Contents
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.pulls.models import AwaitedSeries, Pull, PulledStudy
from webapp.studies.gaps import state_gaps
from webapp.studies.models import Instance, KnownGap, Origin, Study
from webapp.studies.outcomes import reassess, skip

NEVER_CAME = "The archive lists {} that could not be fetched."
INCOMPLETE = "The archive lists a recording that has not come. It is scored once the rest is here."


def uids_here(study_uid: str) -> set[str]:
    return set(Instance.objects.filter(study__uid=study_uid).values_list("uid", flat=True))


@transaction.atomic
def expect(study_uid: str, contents: Iterable[Contents], here: Set[str]) -> None:
    """Call it before fetching. It replaces what the archive listed before."""
    study = _locked(study_uid)
    AwaitedSeries.objects.filter(study_uid=study_uid).delete()
    AwaitedSeries.objects.bulk_create(
        AwaitedSeries(
            study_uid=study_uid,
            uid=each.series.uid,
            recording_uids=sorted(each.recording_uids - here),
            count=each.expected if each.expected > len(each.listed_uids) else None,
        )
        for each in contents
    )
    _reassess_if_complete(study)


@transaction.atomic
def has_come(study_uid: str, series_uid: str) -> None:
    study = _locked(study_uid)
    AwaitedSeries.objects.filter(study_uid=study_uid, uid=series_uid).delete()
    _reassess_if_complete(study)


@transaction.atomic
def give_up(study_uid: str, cause: str) -> None:
    if not (study := _locked(study_uid)):
        return
    record(Action.FAILED, SYSTEM, study, detail=f"Not all of it could be pulled. {cause}")
    if _state_gaps(study) or study.reason == INCOMPLETE:
        reassess(study, "The archive lists a recording that has not come.")


@transaction.atomic
def hold_back(claimed: Study) -> bool:
    """End the claim while the rest is asked for. Under the lock, so `has_come` cannot miss it."""
    if claimed.quarantine_number or not (study := _locked(claimed.uid)):
        return False
    still_asked_for = PulledStudy.objects.filter(
        uid=study.uid, state=PulledStudy.State.WAITING, pull__state__in=Pull.UNENDED
    )
    if _missing(study) and still_asked_for.exists():
        skip(claimed, INCOMPLETE)
        return True
    _state_gaps(study)
    return False


@transaction.atomic
def stop_waiting(pull: Pull) -> None:
    """It has stopped, so its studies are scored with their gaps."""
    uids = pull.studies.filter(state=PulledStudy.State.WAITING).values("uid")
    for study in Study.objects.select_for_update().filter(uid__in=uids, reason=INCOMPLETE):
        reassess(study, "The pull has stopped.")


def _locked(study_uid: str) -> Study | None:
    return Study.objects.select_for_update().filter(uid=study_uid, quarantine_number=0).first()


def _missing(study: Study) -> list[str]:
    """A phrase for each series that lacks a recording, or may."""
    if not (awaited := list(AwaitedSeries.objects.filter(study_uid=study.uid))):
        return []
    # What the archive does not list may well be what was pushed, or fetched whole before.
    is_unproven = study.origin == Origin.PULLED and (study.gaps or not study.result)
    here, phrases = uids_here(study.uid), []
    for each in awaited:
        if count := len(set(each.recording_uids) - here):
            phrases.append("a recording" if count == 1 else f"{count} recordings")
        elif each.count and (is_unproven or len(here) < each.count):
            phrases.append("objects of a series")
    return phrases


def _state_gaps(study: Study) -> bool:
    which = {"study_uid": study.uid, "origin": Origin.PULLED}
    gaps = [KnownGap(**which, cause=NEVER_CAME.format(each)) for each in _missing(study)]
    return state_gaps(KnownGap.objects.filter(**which), gaps)


def _reassess_if_complete(study: Study | None) -> None:
    if study and not _missing(study) and (_state_gaps(study) or study.reason == INCOMPLETE):
        reassess(study, "Nothing that the archive lists is missing any more.")
