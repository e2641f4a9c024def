"""A patient's earlier studies."""

from clearlumen.identity import same_patient
from webapp.studies.models import Study
from webapp.studies.models.study import COUNTS_IN_RATES

MOST_SHOWN = 10


def is_earlier(study: Study, later: Study) -> bool:
    """Of the same patient. Devices reuse IDs such as `0`, so name and birth date may not differ."""
    return (
        (study.performed_on, study.pk) < (later.performed_on, later.pk)
        and study.uid != later.uid
        and bool(study.patient_id.strip())
        and study.patient_id_issuer == later.patient_id_issuer
        and same_patient(study, later)
    )


def earlier_studies(study: Study) -> list[Study]:
    candidates = Study.objects.filter(
        COUNTS_IN_RATES,
        patient_id=study.patient_id,
        patient_id_issuer=study.patient_id_issuer,
        performed_on__lte=study.performed_on,
    ).exclude(patient_id="")
    latest = candidates.order_by("-performed_on", "-id")[: 10 * MOST_SHOWN]
    return [each for each in latest if is_earlier(each, study)][:MOST_SHOWN]
