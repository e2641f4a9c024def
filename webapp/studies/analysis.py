"""Step 2: score a claimed study, outside any transaction, and end in exactly one outcome."""

import time

from django.db import connection

from clearlumen.examination import Examination, NothingSoundError, NothingToScoreError, examine
from clearlumen.recordings import VIDEO_REMOVED
from dicom_node.errors import DicomError
from ml.errors import InputError
from ml.pipeline import OnProgress
from ml.runtime import Model
from webapp.common.outages import DATABASE_ERRORS
from webapp.jobs.progress import current_progress
from webapp.pulls.awaiting import hold_back
from webapp.studies.files import study_files
from webapp.studies.gaps import note_damage
from webapp.studies.models import Study
from webapp.studies.outcomes import fail, interrupted, skip
from webapp.studies.reporting import report
from webapp.studies.stored_outputs import StoredOutputs

PROGRESS_EVERY_S = 2


def examine_study(
    study: Study,
    model: Model,
    on_progress: OnProgress | None = None,
    keeps_outputs: bool = False,  # not those of a bundle that is only being tried
) -> Examination:
    progress = current_progress()

    def advance(share: float) -> None:
        progress.advance()
        if on_progress:
            on_progress(share)

    if study.video_removed_at:
        raise InputError(VIDEO_REMOVED)
    with study_files(study) as (files, instances):
        store = StoredOutputs(instances, model.bundle.identity) if keeps_outputs else None
        examination = examine(files, model, on_progress=advance, store=store)
    if reason := examination.analysis.findings.skip_reason:
        raise NothingToScoreError(reason)
    return examination


def analyse_study(study: Study, model: Model) -> None:
    try:
        if not hold_back(study):
            examination = examine_study(study, model, _progress_keeper(study), keeps_outputs=True)
            note_damage(study, examination.damaged_uids)
            report(study, examination)
    except NothingToScoreError as error:
        skip(study, str(error))
    except NothingSoundError as error:
        note_damage(study, error.damaged_uids)
        fail(study, str(error))
    except (InputError, DicomError) as error:
        fail(study, str(error))
    except Exception as error:
        interrupted(study, error)


def _progress_keeper(study: Study) -> OnProgress:
    kept_at = time.monotonic()

    def keep(share: float) -> None:
        nonlocal kept_at
        if time.monotonic() - kept_at >= PROGRESS_EVERY_S:
            try:
                Study.objects.mine().filter(pk=study.pk).update(progress=share)
            except DATABASE_ERRORS:  # it may be back when the result is ready
                connection.close()
            kept_at = time.monotonic()

    return keep
