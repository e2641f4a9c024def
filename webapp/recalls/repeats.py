"""The later colonoscopies that may be a recall's repeat. A clinician decides whether one is."""

from collections import defaultdict
from collections.abc import Iterable

from ml.findings import Procedure
from webapp.recalls.models import AWAITED, STANDS, Recall
from webapp.studies.history import is_earlier
from webapp.studies.models import Study
from webapp.studies.models.study import COUNTS_IN_RATES

_COLONOSCOPIES = Study.objects.filter(
    COUNTS_IN_RATES, procedure=Procedure.COLONOSCOPY, sigmoidoscopy=False
)


def offered_repeats(recalls: Iterable[Recall]) -> dict[Recall, list[Study]]:
    """The earliest first."""
    recalls = list(recalls)
    patient_ids = {each.study.patient_id for each in recalls if each.is_awaited} - {""}
    of_patient = defaultdict(list)
    for study in _COLONOSCOPIES.filter(patient_id__in=patient_ids).order_by("performed_on", "id"):
        of_patient[study.patient_id].append(study)
    return {
        recall: [
            later
            for later in of_patient[recall.study.patient_id]
            if recall.is_awaited and is_earlier(recall.study, later)
        ]
        for recall in recalls
    }


def recalls_answered_by(study: Study) -> list[Recall]:
    """Those to which it is offered."""
    awaited = Recall.objects.filter(STANDS, status__in=AWAITED, study__patient_id=study.patient_id)
    candidates = awaited.exclude(study__patient_id="").select_related("study")
    earlier = [recall for recall in candidates if is_earlier(recall.study, study)]
    return earlier if earlier and _COLONOSCOPIES.filter(pk=study.pk).exists() else []
