"""Replace one study's automatic result by the active bundle's. Nothing is sent."""

from django.db import transaction

from clearlumen.examination import NothingToScoreError
from ml.errors import InputError
from webapp.bundles.active import worker_model
from webapp.bundles.models import Reanalysis
from webapp.review.reanalysis import OVERTAKEN, is_outdated, replaceable_result
from webapp.storage import StagedFiles
from webapp.studies.analysis.reporting import write_result
from webapp.studies.analysis.scoring import examine_study
from webapp.studies.delivery import update_state
from webapp.studies.models import Study


def reanalyse(row: Reanalysis) -> None:
    study, model = row.study, worker_model()
    former = replaceable_result(study)
    if not is_outdated(former):
        row.release()
        return
    try:
        examination = examine_study(study, model)
    except NothingToScoreError as error:
        raise InputError(str(error)) from error
    with StagedFiles("results") as staged:
        unsaved = write_result(study, examination, staged)
        unsaved.result.reanalysis = True
        with transaction.atomic(durable=True):
            study = Study.objects.select_for_update().get(pk=study.pk)
            if replaceable_result(study) != former:
                raise InputError(OVERTAKEN)
            if not row.release(verdict_before=former.verdict, verdict_after=unsaved.result.verdict):
                return
            unsaved.make_current(study)
            update_state(study)
        staged.confirm()
