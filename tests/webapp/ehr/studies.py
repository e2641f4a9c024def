"""Changes to studies, made quickly: their reports have no documents."""

from django.db import transaction

from clearlumen.identity import PATIENT_FIELDS
from tests.webapp import made
from webapp.studies import misfiled
from webapp.studies.changes import Change, announce

DIRTY, CLEAN = made.colonoscopy_result((1, 2, 3)), made.colonoscopy_result((3, 3, 3))


@transaction.atomic
def analysed(result=DIRTY, **fields):
    study = made.make_study(result, **{"patient_id": "P1", "state": "analysed"} | fields)
    announce(study, Change.ANALYSED)
    return study


@transaction.atomic
def sign(study, result=None, **fields):
    study.refresh_from_db()
    announce(made.sign(study, result and result[1], **fields), Change.SIGNED)
    return study


def withdraw(study):
    misfiled.withdraw(study.pk, "A test recording.", actor="test")


def correct(study, **details):
    """The study needs real documents."""
    study.refresh_from_db()
    patient = {name: getattr(study, name) for name in PATIENT_FIELDS} | details
    misfiled.correct_patient(study, patient, "It is of Other.", actor="test")
    study.refresh_from_db()
