"""A study that is under the wrong patient, or should not be here at all."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.utils import timezone

from clearlumen.identity import PATIENT_FIELDS
from ml.errors import InputError
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.jobs.presence import scratch_folder
from webapp.storage import StagedFiles, local_copies
from webapp.studies import lifecycle
from webapp.studies.changes import Change, announce
from webapp.studies.delivery import withdraw_from_archives
from webapp.studies.models import KeyPicture, Result, Study
from webapp.studies.summary import summarise

# The reason that was typed may name the right patient, and this goes to the wrong one's record.
WRONG_PATIENT = "It was filed under wrong patient details."
REINSTATED = "Reinstated."
CHANGED = "The study has changed meanwhile. Check it, and try again."


@transaction.atomic
def withdraw(study_id: int, reason: str, *, actor: str, address: str = "") -> None:
    """Its objects, results and reports are kept, but none is current any more."""
    study = Study.objects.select_for_update().get(pk=study_id)
    if study.is_withdrawn:
        raise InputError("The study is withdrawn already.")
    old = {"state": study.state, "verdict": study.verdict}
    if draft := getattr(study, "draft", None):
        draft.delete()
    study.result = study.report = None
    summarise(study)
    lifecycle.withdraw(study, reason)
    _void(study, reason)
    new = {"state": study.state, "verdict": study.verdict}
    record(Action.WITHDRAWN, actor, study, address=address, detail=reason, old=old, new=new)
    announce(study, Change.WITHDRAWN)


@transaction.atomic
def reinstate(study_id: int, reason: str, *, actor: str, address: str = "") -> None:
    """It is analysed afresh, and a signed report has to be signed again."""
    study = Study.objects.select_for_update().get(pk=study_id)
    if not study.is_withdrawn:
        raise InputError("The study is not withdrawn.")
    if reports := list(study.reports.all()):
        study.report, study.signed_at = reports[-1], reports[0].signed_at
    summarise(study)
    lifecycle.queue(study)
    record(Action.RETRIED, actor, study, address=address, detail=f"{REINSTATED} {reason}")
    announce(study, Change.REINSTATED)


def correct_patient(
    seen: Study, patient: Mapping[str, Any], reason: str, *, actor: str, address: str = ""
) -> None:
    """The result is written again for that patient, and sent once somebody signs or asks."""
    old = {name: getattr(seen, name) for name in PATIENT_FIELDS}
    if seen.is_withdrawn:
        raise InputError("The study is withdrawn. Reinstate it first.")
    if old == patient:
        raise InputError("The study is filed under these details already.")
    with StagedFiles("results") as staged:
        refiled = _refile(seen.result, patient, staged) if seen.result else None
        with transaction.atomic(durable=True):
            study = Study.objects.select_for_update().get(pk=seen.pk)
            if _standing(study) != _standing(seen):
                raise InputError(CHANGED)
            born = study.patient_birth_date
            study.former_patients.append(old | {"patient_birth_date": born and born.isoformat()})
            vars(study).update(patient)
            study.save()
            _void(study, WRONG_PATIENT)
            if refiled:
                _make_current(study, refiled)
            elif study.in_progress:
                lifecycle.queue(study)  # an analysis under way would name the former patient
            summarise(study)
            lifecycle.update_state(study)
            change: dict[str, Any] = {"detail": reason, "old": old, "new": dict(patient)}
            record(Action.PATIENT_CORRECTED, actor, study, address=address, **change)
            announce(study, Change.PATIENT_CORRECTED)
        staged.confirm()


def _standing(study: Study) -> tuple[object, ...]:
    return study.result_id, study.voided_at


def _void(study: Study, reason: str) -> None:
    withdraw_from_archives(study, reason)
    study.voided_at = timezone.now()
    study.save(update_fields=["voided_at"])


def _refile(result: Result, patient: Mapping[str, Any], staged: StagedFiles) -> Result:
    """An unsaved copy, whose DICOM objects name that patient."""
    from dicom_node.results.context import Patient  # highdicom is slow to load
    from dicom_node.results.refiling import refile_results

    named = Patient(*(patient[name] for name in PATIENT_FIELDS))
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        local_copies(result.dicom_files) as paths,
    ):
        written = refile_results(paths, named, Path(folder), seed=uuid4().hex)
        refiled = copy(result)
        refiled.pk, refiled.created_at = None, timezone.now()
        refiled.report_uid = written.report_uid
        refiled.dicom_files = [staged.add(path, ".dcm") for path in written.paths]
    return refiled


def _make_current(study: Study, refiled: Result) -> None:
    pictures = list(KeyPicture.objects.filter(result=study.result))
    refiled.save()
    for picture in pictures:
        picture.pk, picture.result = None, refiled
    KeyPicture.objects.bulk_create(pictures)
    study.result = refiled
