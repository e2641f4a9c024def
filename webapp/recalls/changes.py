"""Every change of a recall: those that follow from its study, and those that a clinician makes."""

from datetime import date
from typing import Any

from django.db import transaction
from django.utils import dateformat

from ml.errors import InputError
from ml.findings import Indication
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.recalls.intervals import current_intervals, due_dates
from webapp.recalls.models import Recall, Status
from webapp.recalls.repeats import offered_repeats
from webapp.studies.advice import needs_repeat
from webapp.studies.changes import Change
from webapp.studies.models import Study

OUT_OF_DATE = (
    "This recall has changed since you opened the page. Nothing was saved: check it again."
)
_AUDITED = ("due_on", "status", "day", "repeat_id", "note", "cancelled_because")
_REOPENED = {"status": Status.OPEN, "day": None, "repeat_id": None}


def follow_study(study: Study, change: Change, **_: object) -> None:
    is_anothers = change is Change.PATIENT_CORRECTED and _has_another_patient(study)
    if is_anothers:
        _start_again(study)
    if is_anothers or change is Change.WITHDRAWN:
        note = "The study that counted as the repeat was withdrawn, or is another patient's."
        for recall in Recall.objects.select_for_update().filter(repeat=study):
            _save(recall, _REOPENED | {"note": note})
    follow_report(study)


def follow_report(study: Study) -> None:
    """Open, move or cancel its recall. The caller holds the study's lock."""
    recall = Recall.objects.select_for_update().filter(study=study).first()
    if (report := study.report) and needs_repeat(report.findings):
        # Version 0.2 stored no dates.
        due_on = report.advice.due_on or due_dates(current_intervals(), study.performed_on)
        standing = {"due_on": due_on[Indication(study.indication)], "cancelled_because": ""}
        _save(recall or Recall(study=study), standing)
    elif recall:
        cause = "The amended report advises no repeat." if report else "The study was withdrawn."
        _save(recall, {"cancelled_because": cause})


@transaction.atomic
def set_status(
    shown: Recall,
    status: Status,
    day: date | None = None,
    note: str = "",
    repeat_id: int | None = None,
    **author: str,
) -> None:
    """`shown` has the version that the page showed. With `repeat_id`, the day is that study's."""
    if repeat_id:  # so that it is not withdrawn meanwhile
        list(Study.objects.select_for_update().filter(pk=repeat_id))
    recall = Recall.objects.select_for_update().get(pk=shown.pk)
    if recall.version != shown.version or recall.cancelled_because:
        raise InputError(OUT_OF_DATE)
    if repeat_id:
        days = {each.pk: each.performed_on for each in offered_repeats([recall])[recall]}
        if not (day := days.get(repeat_id)):
            raise InputError("That study is not a later colonoscopy of this patient.")
    elif (status, day) == (recall.status, recall.day):
        repeat_id = recall.repeat_id
    _save(recall, {"status": status, "day": day, "note": note, "repeat_id": repeat_id}, **author)


def _has_another_patient(study: Study) -> bool:
    """A mended name, or an issuer that was missing, leaves the patient the same."""
    former = study.former_patients[-1]
    issuers = {former["patient_id_issuer"], study.patient_id_issuer} - {""}
    return former["patient_id"] != study.patient_id or len(issuers) > 1


def _start_again(study: Study) -> None:
    """What was booked, done, declined or noted concerned the former patient."""
    if recall := Recall.objects.select_for_update().filter(study=study).first():
        note = "The study was moved here from another patient."
        if recall.status == Status.BOOKED:
            note += f" Call off that patient's appointment of {_in_words(recall.day)}."
        _save(recall, _REOPENED | {"note": note})


def _save(recall: Recall, values: dict[str, Any], actor: str = SYSTEM, address: str = "") -> None:
    old = _audited(recall) if recall.pk else None
    vars(recall).update(values)
    if (new := _audited(recall)) == old:
        return
    recall.version += 1
    recall.save()
    day = f", {_in_words(recall.day)}" if recall.day else ""
    detail = recall.cancelled_because or f"Due by {_in_words(recall.due_on)}. {recall.note}"
    change: dict[str, Any] = {"detail": f"{recall.standing}{day}. {detail}".strip(), "old": old}
    record(Action.RECALL_CHANGED, actor, recall.study, address=address, new=new, **change)


def _audited(recall: Recall) -> dict[str, Any]:
    return {name: getattr(recall, name) for name in _AUDITED}


def _in_words(day: date | None) -> str:
    return dateformat.format(day, "j M Y") if day else ""
