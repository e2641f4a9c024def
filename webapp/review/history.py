"""A patient's earlier studies."""

from django.db.models import Q

from clearlumen.identity import same_patient
from webapp.studies.models import State, Study

MOST_SHOWN = 10


def earlier_studies(study: Study) -> list[Study]:
    """Devices reuse IDs such as `0` or `TEST`, so name and birth date must not differ either."""
    if not study.patient_id.strip():
        return []
    day = study.performed_on
    candidates = (
        Study.objects.filter(
            Q(performed_on__lt=day) | Q(performed_on=day, pk__lt=study.pk),
            patient_id=study.patient_id,
            patient_id_issuer=study.patient_id_issuer,
            namesake=0,
        )
        .exclude(uid=study.uid)
        .exclude(state=State.WITHDRAWN)
        .order_by("-performed_on", "-id")
    )
    return [each for each in candidates[: 10 * MOST_SHOWN] if same_patient(study, each)][
        :MOST_SHOWN
    ]
