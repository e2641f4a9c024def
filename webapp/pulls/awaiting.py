"""A study gets no verdict while an archive lists a recording of it that has not come."""

from collections.abc import Iterable, Set

from django.db import transaction

from dicom_node.contents import Contents
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.celery import Queue, wake
from webapp.pulls.models import AwaitedSeries, PulledStudy
from webapp.studies.delivery import withdraw_result
from webapp.studies.models import Instance, Origin, State, Study
from webapp.studies.outcomes import fail, skip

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
    _analyse_if_complete(study)


@transaction.atomic
def has_come(study_uid: str, series_uid: str) -> None:
    study = _locked(study_uid)
    AwaitedSeries.objects.filter(study_uid=study_uid, uid=series_uid).delete()
    _analyse_if_complete(study)


@transaction.atomic
def give_up(study_uid: str, cause: str) -> None:
    if not (study := _locked(study_uid)):
        return
    record(Action.FAILED, SYSTEM, study, detail=f"Not all of it could be pulled. {cause}")
    if _lacks_a_recording(study):
        withdraw_result(study, INCOMPLETE)
        study.state, study.reason = State.FAILED, INCOMPLETE
        study.due_at = study.claimed_by = study.claimed_at = None
        study.save()


@transaction.atomic
def hold_back(claimed: Study) -> bool:
    """End the claim on a study that is incomplete. Under the lock, so `has_come` cannot miss it."""
    _locked(claimed.uid)
    if not _lacks_a_recording(claimed):
        return False
    still_asked_for = PulledStudy.objects.filter(uid=claimed.uid, state=PulledStudy.State.WAITING)
    (skip if still_asked_for.exists() else fail)(claimed, INCOMPLETE)
    return True


def _locked(study_uid: str) -> Study | None:
    return Study.objects.select_for_update().filter(uid=study_uid, namesake=0).first()


def _lacks_a_recording(study: Study) -> bool:
    if not (awaited := list(AwaitedSeries.objects.filter(study_uid=study.uid))):
        return False
    # What the archive does not list may well be what was pushed, or fetched whole before.
    if study.origin == Origin.PULLED and not study.result and any(each.count for each in awaited):
        return True
    here = uids_here(study.uid)
    return any(
        len(here) < (each.count or 0) or not here.issuperset(each.recording_uids)
        for each in awaited
    )


def _analyse_if_complete(study: Study | None) -> None:
    if study and study.reason == INCOMPLETE and not _lacks_a_recording(study):
        study.owe_afresh()
        study.state, study.reason = State.RECEIVED, ""
        study.save()
        wake(Queue.ANALYSIS)
