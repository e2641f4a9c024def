"""Step 2: score a claimed study, outside any transaction, and end in exactly one outcome."""

import logging
import time
from contextlib import suppress

from django.db import OperationalError

from ml.analysis import OnProgress
from ml.errors import InputError
from ml.runtime.model import Model
from webapp.examination import Examination, NothingToScoreError, examine
from webapp.recordings import RECORDING_KINDS
from webapp.storage import local_copies
from webapp.studies.models import Study
from webapp.studies.outcomes import fail, skip, try_again
from webapp.studies.reporting import report

logger = logging.getLogger(__name__)

PROGRESS_EVERY_S = 2


def examine_study(study: Study, model: Model, on_progress: OnProgress | None = None) -> Examination:
    recordings = study.instances.filter(kind__in=RECORDING_KINDS, replaced=False)
    with local_copies(recordings.values_list("file", flat=True)) as paths:
        if not paths:
            raise NothingToScoreError("The study holds no video, and stills are not scored.")
        examination = examine(paths, model, on_progress=on_progress)
    if reason := examination.analysis.findings.skip_reason:
        raise NothingToScoreError(reason)
    return examination


def analyse_study(study: Study, model: Model) -> None:
    try:
        report(study, examine_study(study, model, _progress_keeper(study)))
    except NothingToScoreError as error:
        skip(study, str(error))
    except InputError as error:
        fail(study, str(error))
    except OSError as error:
        logger.exception("Cannot read or write the files of %s", study)
        try_again(study, f"A file could not be read or written ({error.strerror}).")
    except Exception as error:
        logger.exception("Unexpected error in %s", study)
        try_again(study, f"The analysis met an unexpected {type(error).__name__}; see the log.")


def _progress_keeper(study: Study) -> OnProgress:
    kept_at = time.monotonic()

    def keep(share: float) -> None:
        nonlocal kept_at
        if time.monotonic() - kept_at >= PROGRESS_EVERY_S:
            with suppress(OperationalError):  # the database may be back when the result is ready
                Study.objects.mine().filter(pk=study.pk).update(progress=share)
            kept_at = time.monotonic()

    return keep
