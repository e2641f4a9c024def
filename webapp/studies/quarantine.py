"""Objects that contradict a study are held apart from it, under the same UID."""

from copy import copy
from datetime import date

from clearlumen.identity import same_patient
from dicom_node.objects.header import Header
from webapp.studies.models import State, Study

OTHER_PATIENT = "Its Study Instance UID already belongs to another patient, so it is held apart."
OTHER_EXAMINATION = (
    "It names no Patient ID, and its Study Instance UID already belongs to another accession "
    "number, day or patient, so it is held apart."
)
OTHER_CONTENT = "Another object already has its SOP Instance UID, so it is held apart."


def is_filed_under(study: Study, header: Header) -> bool:
    """Its sender may know nothing of a correction of the patient."""
    return any(same_patient(each, header) for each in (study, *_before_corrections(study)))


def conflict(header: Header) -> str:
    if is_filed_under(Study.objects.get(uid=header.study_uid, quarantine_number=0), header):
        return OTHER_CONTENT
    return OTHER_PATIENT if header.patient_id else OTHER_EXAMINATION


def succeed_withdrawn(study: Study) -> None:
    """A withdrawn study contradicts nothing, so they change places. The caller holds the lock."""
    same_uid = Study.objects.filter(uid=study.uid)
    withdrawn = (
        same_uid.select_for_update().filter(quarantine_number=0, state=State.WITHDRAWN).first()
    )
    if withdrawn and study.quarantine_number:
        # The constraint is checked row by row, so the exchange needs a free number.
        same_uid.filter(pk=withdrawn.pk).update(quarantine_number=same_uid.count())
        same_uid.filter(pk=study.pk).update(quarantine_number=0)
        same_uid.filter(pk=withdrawn.pk).update(quarantine_number=study.quarantine_number)
        study.quarantine_number = 0


def _before_corrections(study: Study) -> list[Study]:
    formers = [copy(study) for _ in study.former_patients]
    for former, patient in zip(formers, study.former_patients, strict=True):
        born = patient["patient_birth_date"]
        vars(former).update(patient, patient_birth_date=born and date.fromisoformat(born))
    return formers
