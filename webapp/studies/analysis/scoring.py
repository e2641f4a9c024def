"""Step 2: score a claimed study, outside any transaction, and end in exactly one outcome."""

from clearlumen.examination import Examination, NothingSoundError, NothingToScoreError, examine
from clearlumen.recordings import VIDEO_REMOVED
from dicom_node.errors import DicomError
from ml.errors import InputError
from ml.runtime import Model
from webapp.jobs.progress import current_progress
from webapp.studies.analysis.files import study_files
from webapp.studies.analysis.reporting import report
from webapp.studies.analysis.stored_outputs import StoredOutputs
from webapp.studies.gaps import note_damage
from webapp.studies.models import Study
from webapp.studies.outcomes import fail, skip


def examine_study(study: Study, model: Model, keeps_outputs: bool = False) -> Examination:
    """The outputs of a bundle that is only being tried are not kept."""
    if study.video_removed_at:
        raise InputError(VIDEO_REMOVED)
    with study_files(study) as (files, instances):
        store = StoredOutputs(instances, model.bundle.identity) if keeps_outputs else None
        examination = examine(files, model, on_progress=current_progress().advance, store=store)
    if reason := examination.analysis.findings.skip_reason:
        raise NothingToScoreError(reason)
    return examination


def analyse_study(study: Study, model: Model) -> None:
    try:
        examination = examine_study(study, model, keeps_outputs=True)
        note_damage(study, examination.damaged_uids)
        report(study, examination)
    except NothingToScoreError as error:
        skip(study, str(error))
    except NothingSoundError as error:
        note_damage(study, error.damaged_uids)
        fail(study, str(error))
    except (InputError, DicomError) as error:
        fail(study, str(error))
