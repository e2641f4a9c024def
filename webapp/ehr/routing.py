"""Which message each hospital record gets when a study changes. The study is locked meanwhile."""

import secrets
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from clearlumen.wording import name_parts
from ml.errors import InputError
from ml.findings import Corrections
from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import record
from webapp.ehr.content import Content, Name, Observation, Patient, Signer, Status
from webapp.ehr.models import Message
from webapp.ehr.observations import examination_code, observations_of
from webapp.ehr.text import report_text
from webapp.jobs.celery import Queue, wake
from webapp.peers.models import Destination
from webapp.studies.changes import Change
from webapp.studies.delivery import PARTIAL, signature_stands, supersede, update_state
from webapp.studies.misfiled import WRONG_PATIENT
from webapp.studies.models import Delivery, Origin, Report, Result, Study, Withdrawal


def route(study: Study, change: Change, **_: Any) -> None:
    # A study that is held apart would be filed under the patient that it contradicts.
    if study.quarantine_number or not (destinations := list(Destination.objects.all())):
        return
    for destination in destinations:
        if change is Change.WITHDRAWN:
            _withdraw(study, destination, study.reason)
        elif change is Change.PATIENT_CORRECTED:
            _withdraw(study, destination, WRONG_PATIENT)
        elif change is Change.SIGNED and study.report and destination.active:
            _queue_report(study, destination, study.report)
        elif change is Change.ANALYSED and not signature_stands(study):
            _follow_result(study, destination)
    update_state(study)


@transaction.atomic
def send_report(study_id: int, destination: Destination, *, actor: str, address: str = "") -> None:
    """On request, as for a report that was signed before the destination was added."""
    study = Study.objects.select_for_update().get(pk=study_id)
    queued = Delivery.objects.of(study).to(destination)
    if study.report is None or not lacks_report(study, destination, queued):
        raise InputError(f"The study has no signed report that {destination} still needs.")
    _queue_report(study, destination, study.report)
    detail = f"Version {study.report.version}, to {destination}."
    record(Action.SEND_ASKED, actor, study, address=address, detail=detail)
    update_state(study)


def lacks_report(study: Study, destination: Destination, queued: Iterable[Delivery]) -> bool:
    """Whether the study's signed report could go there, and is not among what is queued."""
    if study.quarantine_number or study.report_is_outdated or study.report is None:
        return False
    return destination.active and not any(
        each.report_id == study.report_id and each.outcome != Delivery.Outcome.CANCELLED
        for each in queued
    )


def _follow_result(study: Study, destination: Destination) -> None:
    """No signature covers the study, so the record has the latest automatic result or nothing."""
    supersede(Delivery.objects.of(study).to(destination).exclude(report=None))
    held, result = _held(study, destination), study.result
    if held and held.delivery.result == result and not held.delivery.report_id:
        return
    # Uploads, pulled studies and corrected patients send nothing until someone signs.
    is_expected = held or (study.origin == Origin.PUSHED and not study.former_patients)
    is_wanted = result and destination.active and destination.unsigned and is_expected
    if held and (held.delivery.report_id or not is_wanted):
        _withdraw(study, destination, PARTIAL)
    if result and is_wanted:
        _queue_report(study, destination, result)


def _held(study: Study, destination: Destination) -> Message | None:
    """The last message that it has or will get, unless a withdrawal has closed that document."""
    deliveries = Delivery.objects.of(study).to(destination)
    counted = Q(pk__in=deliveries.sent_or_pending()) | Q(withdrawal__isnull=False)
    last = deliveries.filter(counted).order_by("id").last()
    return Message.objects.get(delivery=last) if last and not last.withdrawal_id else None


def _queue_report(study: Study, destination: Destination, document: Report | Result) -> None:
    # Retried later, one that has failed would arrive after what replaces it.
    supersede(Delivery.objects.of(study).to(destination).filter(outcome=Delivery.Outcome.FAILED))
    held = _held(study, destination)
    report = document if isinstance(document, Report) else None
    if report is None:
        status = Status.PRELIMINARY
    else:
        status = Status.AMENDED if held and held.delivery.report_id else Status.FINAL
    observations = observations_of(
        document.findings, report.corrections if report else Corrections()
    )
    if held:
        given = {each.code.value for each in observations}
        observations += _retracted(
            [o for o in held.content.observations if o.code.value not in given]
        )
    content = Content(
        control_id=_new_id(),
        document_id=held.document_id if held else _new_id(),
        status=status,
        issued_at=report.signed_at if report else timezone.now(),
        patient=_patient(study),
        study_uid=study.uid,
        accession_number=study.accession_number,
        performed_on=study.performed_on,
        loinc=examination_code(document.findings),
        signer=_signer(report) if report else None,
        text=report_text(document),
        observations=observations,
    )
    _queue(content, destination, result=report.result if report else document, report=report)


def _withdraw(study: Study, destination: Destination, reason: str) -> None:
    """It goes under the patient of the message that it withdraws, who may since be corrected."""
    if not (held := _held(study, destination)):
        return
    changes = {
        "control_id": _new_id(),
        "status": Status.WITHDRAWN,
        "issued_at": timezone.now(),
        "signer": None,
        "text": f"This bowel preparation report is withdrawn, and must not be used. {reason}",
        "observations": _retracted(held.content.observations),
    }
    _queue(
        held.content.model_copy(update=changes),
        destination,
        result=held.delivery.result,
        report=held.delivery.report,
        withdrawal=Withdrawal.objects.create(reason=reason),
    )


def _queue(content: Content, destination: Destination, **documents: Any) -> None:
    Message.objects.create(
        delivery=destination.deliveries.create(due_at=timezone.now(), **documents),
        document_id=content.document_id,
        content_json=content.model_dump(mode="json"),
    )
    wake(Queue.DELIVERY)


def _retracted(observations: list[Observation]) -> list[Observation]:
    return [each.model_copy(update={"is_retracted": True}) for each in observations]


def _new_id() -> str:
    """Twenty characters fit MSH-10. It is random, since a restored backup reuses row numbers."""
    return secrets.token_hex(10).upper()


def _patient(study: Study) -> Patient:
    return Patient(
        id=study.patient_id,
        issuer=study.patient_id_issuer,
        name=Name(*name_parts(study.patient_name)[: len(Name._fields)]),
        birth_date=study.patient_birth_date,
        sex=study.patient_sex,
    )


def _signer(report: Report) -> Signer:
    user = User.objects.filter(username=report.signer).first()
    if user and user.last_name and user.get_full_name() == report.signer_name:
        name = Name(user.last_name, user.first_name)
    else:
        name = Name(report.signer_name or report.signer)
    return Signer(username=report.signer, name=name, label=report.signed_by)
