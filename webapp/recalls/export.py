"""The list for the booking office."""

from collections.abc import Sequence

from clearlumen.wording import person
from ml.sheets import Cell, Table
from webapp.recalls.models import Recall
from webapp.recalls.repeats import offered_repeats
from webapp.studies.models import Study

_BATCH = 500  # of patient IDs in one query
COLUMNS = [
    *("Patient", "Patient ID", "Issuer", "Born", "Sex", "Due by", "Overdue", "Status"),
    *("Appointment or repeat", "Later colonoscopy", "Remarks", "Indication", "Examined"),
    *("Accession number", "Unit", "Endoscopist", "Regimen"),
]


def booking_list(recalls: Sequence[Recall]) -> Table:
    batches = (recalls[start : start + _BATCH] for start in range(0, len(recalls), _BATCH))
    rows = (_row(*each) for batch in batches for each in offered_repeats(batch).items())
    return Table("Recalls", COLUMNS, rows)


def _row(recall: Recall, later: list[Study]) -> list[Cell]:
    study = recall.study
    return [
        person(study.patient_name),
        study.patient_id,
        study.patient_id_issuer,
        study.patient_birth_date,
        study.patient_sex,
        recall.due_on,
        "Yes" if recall.is_overdue else "No",
        recall.standing,
        recall.day,
        later[0].performed_on if later else None,
        " ".join([*recall.warnings, recall.note]).strip(),
        study.indication_label,
        study.performed_on,
        study.accession_number,
        study.unit,
        study.endoscopist,
        study.regimen,
    ]
