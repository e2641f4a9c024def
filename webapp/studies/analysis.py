"""Step 2: score a claimed study, outside any transaction, and end in exactly one outcome."""

import logging

from ml.errors import InputError
from ml.runtime.model import Model
from webapp.examination import NothingToScoreError, examine
from webapp.recordings import RECORDING_KINDS
from webapp.storage import local_path
from webapp.studies.models import Study
from webapp.studies.outcomes import fail, skip, try_again
from webapp.studies.reporting import report

logger = logging.getLogger(__name__)


def analyse_study(study: Study, model: Model) -> None:
    try:
        recordings = study.instances.filter(kind__in=RECORDING_KINDS, replaced=False)
        paths = [local_path(instance.file.name) for instance in recordings]
        if not paths:
            raise NothingToScoreError("The study holds no video, and stills are not scored.")
        examination = examine(paths, model)
        if reason := examination.analysis.findings.skip_reason:
            raise NothingToScoreError(reason)
        report(study, examination)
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
