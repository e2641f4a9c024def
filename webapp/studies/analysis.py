"""Step 2: score a claimed study, outside any transaction, and end in exactly one outcome."""

import time

from django.db import connection

from dicom_node.errors import DicomError
from ml.analysis import OnProgress
from ml.errors import InputError
from ml.runtime.model import Model
from webapp.examination import Examination, NothingToScoreError, examine
from webapp.outages import DATABASE_ERRORS
from webapp.processes.progress import current_progress
from webapp.pulls.awaiting import hold_back
from webapp.recordings import RECORDING_KINDS, VIDEO_REMOVED
from webapp.storage import local_copies
from webapp.studies.capsule_images import join_capsule_images
from webapp.studies.models import Study
from webapp.studies.outcomes import fail, interrupted, skip
from webapp.studies.reporting import report

PROGRESS_EVERY_S = 2


def examine_study(study: Study, model: Model, on_progress: OnProgress | None = None) -> Examination:
    progress = current_progress()

    def advance(share: float) -> None:
        progress.advance()
        if on_progress:
            on_progress(share)

    if study.video_removed_at:
        raise InputError(VIDEO_REMOVED)
    if not join_capsule_images(study):
        raise NothingToScoreError("More images are arriving.")
    recordings = study.instances.filter(kind__in=RECORDING_KINDS, replaced=False)
    with local_copies(recordings.values_list("file", flat=True)) as paths:
        if not paths:
            raise NothingToScoreError("The study holds no video, and stills are not scored.")
        examination = examine(paths, model, on_progress=advance)
    if reason := examination.analysis.findings.skip_reason:
        raise NothingToScoreError(reason)
    return examination


def analyse_study(study: Study, model: Model) -> None:
    try:
        if not hold_back(study):
            report(study, examine_study(study, model, _progress_keeper(study)))
    except NothingToScoreError as error:
        skip(study, str(error))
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
