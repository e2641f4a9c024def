"""Replace one study's automatic result by the active bundle's. Nothing is sent."""

from django.db import transaction

from ml.errors import InputError
from webapp.bundles.active import worker_model
from webapp.bundles.models import Reanalysis
from webapp.examination import NothingToScoreError
from webapp.review.models import Draft
from webapp.storage import Keeping
from webapp.studies.analysis import examine_study
from webapp.studies.delivery import update_state
from webapp.studies.models import Delivery, Result, Study
from webapp.studies.reporting import write_result

OVERTAKEN = "A late recording arrived, and the study's own analysis counts."


def reanalyse(row: Reanalysis) -> None:
    study, model = row.study, worker_model()
    former = _replaceable_result(study)
    if former.findings.bundle == model.bundle.identity and former.masks_file:
        row.release()
        return
    try:
        examination = examine_study(study, model)
    except NothingToScoreError as error:
        raise InputError(str(error)) from error
    with Keeping("results") as keeping:
        unsaved = write_result(study, examination, keeping)
        unsaved.result.reanalysis = True
        with transaction.atomic(durable=True):
            study = Study.objects.select_for_update().get(pk=study.pk)
            if _replaceable_result(study) != former:
                raise InputError(OVERTAKEN)
            if not row.release(verdict_before=former.verdict, verdict_after=unsaved.result.verdict):
                return
            unsaved.make_current(study)
            update_state(study)
        keeping.confirm()


def _replaceable_result(study: Study) -> Result:
    if study.result is None or study.in_progress:
        raise InputError(OVERTAKEN)
    if study.video_removed_at:
        raise InputError("The video has been removed.")
    if Draft.objects.filter(result=study.result).exists():
        raise InputError("A clinician has unsigned corrections to the present result.")
    unsent = (Delivery.Outcome.PENDING, Delivery.Outcome.FAILED)
    if study.result.deliveries.filter(outcome__in=unsent).exists():
        raise InputError("The present result has not reached the archive yet.")
    return study.result
