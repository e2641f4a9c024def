"""One attempt to send a message. Retries, the trail and the waiting list are the archives' own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from socket import socket

from dicom_node.errors import DicomError
from dicom_node.results.signed import read_pdf
from dicom_node.web.client import WebService
from webapp.config.environment import SettingError
from webapp.ehr.content import Content
from webapp.ehr.fhir.bundle import transaction
from webapp.ehr.fhir.client import FhirServer
from webapp.ehr.fhir.patients import find_patient
from webapp.ehr.hl7 import mllp
from webapp.ehr.hl7.oru import oru_r01
from webapp.ehr.models import Message
from webapp.peers.errors import RejectedError
from webapp.peers.models import Destination
from webapp.peers.options import Protocol
from webapp.peers.sealing import secret_of
from webapp.peers.variables import credentials
from webapp.storage import local_copies
from webapp.studies.delivery import Transport, supersede
from webapp.studies.models import Delivery

FIRST_TIMEOUT_S, LONGEST_TIMEOUT_S = 30, 300
PROBE_TIMEOUT_S = 10
LONGEST_EXPLANATION = 500


def is_wanted(delivery: Delivery) -> bool:
    if delivery.withdrawal_id:  # of a message that was being sent, and may never have left
        return delivery.message.earlier_versions().filter(delivery__was_sent=True).exists()
    return bool(delivery.report_id) or delivery.recipient.unsigned


def send(delivery: Delivery) -> None:
    message, destination = delivery.message, delivery.destination
    assert destination
    patient_id = message.content.patient.id
    if not (patient_id.strip() and patient_id.isprintable()):
        raise DicomError("the study has no usable patient ID. Correct the patient.")
    # An earlier version may have failed while this one waited. Retried, it would overwrite it.
    supersede(Delivery.objects.filter(message__in=message.earlier_versions()))
    # A slow receiver gets longer each time, or it would be sent the message for ever.
    timeout_s = min(FIRST_TIMEOUT_S * delivery.attempts, LONGEST_TIMEOUT_S)
    by_protocol = _by_hl7 if destination.protocol == Protocol.HL7 else _by_fhir
    try:
        by_protocol(message, destination, timeout_s)
    except RejectedError as error:
        error.explanation = _without_identity(error.explanation, message.content)
        raise


TRANSPORT = Transport(is_wanted, send)


def probe(destination: Destination) -> str:
    """Returns the fault, if any. No message is sent, since a receiver might file it."""
    try:
        if destination.protocol == Protocol.HL7:
            _connect(destination).close()
        else:
            _fhir_server(destination, PROBE_TIMEOUT_S).check()
    except RejectedError as error:
        return f"{error} {_one_line(error.explanation)}".rstrip()
    except (DicomError, SettingError) as error:
        return str(error)
    return ""


def _by_hl7(message: Message, destination: Destination, timeout_s: float) -> None:
    encoded = oru_r01(message.content, _pdf(message.delivery), destination)
    with _connect(destination) as connection, _transmitting(message.delivery):
        mllp.exchange(connection, encoded, message.content.control_id, timeout_s)


def _by_fhir(message: Message, destination: Destination, timeout_s: float) -> None:
    content, server = message.content, _fhir_server(destination, timeout_s)
    filed = message.earlier_versions().exclude(fhir_patient="").last()
    if filed and message.delivery.withdrawal_id:  # a search may no longer find that patient
        patient = filed.fhir_patient
    else:
        system, issuer = destination.patient_system, destination.issuer
        patient = find_patient(server, content.patient, system, issuer)
    bundle = transaction(content, _pdf(message.delivery), patient)
    Message.objects.filter(pk=message.pk).update(fhir_patient=patient)
    with _transmitting(message.delivery):
        server.transact(bundle)


@contextmanager
def _transmitting(delivery: Delivery) -> Iterator[None]:
    """Unless it says no, the receiver may hold the message, even if no answer ever comes."""
    row = Delivery.objects.filter(pk=delivery.pk)
    row.update(was_sent=True)
    try:
        yield
    except RejectedError as error:
        row.update(was_sent=delivery.was_sent or error.is_partial)
        raise


def _connect(destination: Destination) -> socket:
    assert destination.port
    tls = credentials().client_context() if destination.tls else None
    return mllp.connect(destination.host, destination.port, tls, destination.certificate_name)


def _fhir_server(destination: Destination, timeout_s: float) -> FhirServer:
    url, token_url = destination.url, destination.token_url
    needs_tls = url.startswith("https:") or token_url.startswith("https:")
    tls = credentials().client_context() if needs_tls else None
    secret, name = secret_of(destination), destination.certificate_name
    return FhirServer(
        WebService(url, destination.username, secret, tls, name), timeout_s, token_url
    )


def _pdf(delivery: Delivery) -> bytes | None:
    if delivery.withdrawal_id or not (delivery.report and delivery.report.pdf_file):
        return None
    with local_copies([delivery.report.pdf_file]) as [path]:
        return read_pdf(path)


def _without_identity(explanation: str, content: Content) -> str:
    """The waiting list is for administrators, so it names no patient."""
    patient, born = content.patient, str(content.patient.birth_date or "")
    names = re.findall(r"\w\w+", " ".join(patient.name))
    identity = [patient.id, content.accession_number, born, born.replace("-", ""), *names]
    pattern = "|".join(map(re.escape, sorted(filter(None, identity), key=len, reverse=True)))
    hidden = re.sub(rf"(?<![^\W_])({pattern})(?![^\W_])", "…", explanation, flags=re.IGNORECASE)
    return _one_line(hidden)


def _one_line(explanation: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in explanation[:LONGEST_EXPLANATION])
    return " ".join(printable.split())
