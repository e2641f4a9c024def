"""The ORU^R01 message. The same content and settings always give the same bytes."""

from base64 import b64encode
from datetime import UTC

from dicom_node.errors import DicomError
from dicom_node.results.codes import PRIVATE_SCHEME
from webapp.ehr.content import PDF, REPORT, TEXT, Code, Content, Observation, Status
from webapp.ehr.hl7.encoding import DELIMITERS, components, escape, escape_lines, segment
from webapp.peers.models import Destination

APPLICATION = "CLEARLUMEN"
# OBR-25 has no code for a wrong result. Such a report is corrected, and each OBX says W.
REPORT_STATUS = {
    Status.PRELIMINARY: "P",
    Status.FINAL: "F",
    Status.AMENDED: "C",
    Status.WITHDRAWN: "C",
}
Fields = dict[int, str]


def oru_r01(content: Content, pdf: bytes | None, destination: Destination) -> bytes:
    status = "W" if content.status is Status.WITHDRAWN else REPORT_STATUS[content.status]
    results = [_observation(each, status) for each in content.observations]
    results.append({2: "FT", 3: _coded(TEXT), 5: escape_lines(content.text), 11: status})
    study = components("113014", "DICOM Study", "DCM")
    results.append({2: "ST", 3: study, 5: escape(content.study_uid), 11: status})
    if pdf:
        encoded = f"^Application^PDF^Base64^{b64encode(pdf).decode()}"
        results.append({2: "ED", 3: _coded(PDF), 5: encoded, 11: status})
    elif content.status is Status.WITHDRAWN:
        results.append({2: "ED", 3: _coded(PDF), 11: status})
    segments = [
        segment("MSH", _header(content, destination)),
        segment("PID", _patient(content, destination)),
        segment("OBR", _request(content, destination)),
        *(segment("OBX", {1: str(n)} | fields) for n, fields in enumerate(results, 1)),
    ]
    return "".join(segments).encode(errors="replace")


def _header(content: Content, destination: Destination) -> Fields:
    return {
        2: DELIMITERS,
        3: APPLICATION,
        4: escape(destination.sending_facility or APPLICATION),
        5: escape(destination.receiving_application or destination.name),
        6: escape(destination.receiving_facility or destination.name),
        7: _issued(content),
        9: "ORU^R01^ORU_R01",
        10: content.control_id,
        11: "P",
        12: "2.5.1",
        18: "UNICODE UTF-8",
    }


def _patient(content: Content, destination: Destination) -> Fields:
    patient, name = content.patient, content.patient.name
    if not (name.family or name.given):
        raise DicomError("the study has no patient name, which HL7 requires. Correct the patient.")
    return {
        1: "1",
        3: components(patient.id, "", "", patient.issuer or destination.issuer),
        5: components(name.family, name.given, name.middle, name.suffix, name.prefix),
        7: patient.birth_date.isoformat().replace("-", "") if patient.birth_date else "",
        8: patient.sex if patient.sex in ("F", "M", "O") else "",
    }


def _request(content: Content, destination: Destination) -> Fields:
    accession, loinc = escape(content.accession_number), content.loinc
    fields = {
        1: "1",
        3: content.document_id,
        4: f"{_coded(REPORT)}^{_coded(loinc, 'LN')}",
        7: content.performed_on.isoformat().replace("-", ""),
        18: accession,
        20: content.document_id,
        22: _issued(content),
        25: REPORT_STATUS[content.status],
    }
    if accession:
        fields[int(destination.accession_field.removeprefix("OBR-"))] = accession
    if signer := content.signer:
        fields[32] = components(signer.username, *signer.name[:2], separator="&")
    return fields


def _observation(observation: Observation, status: str) -> Fields:
    code, value = _coded(observation.code), observation.value
    fields = {3: f"{code}^{_coded(observation.snomed, 'SCT')}" if observation.snomed else code}
    match value:
        case None:
            fields |= {2: "NM"}
            status = status if observation.is_retracted else "X"
        case Code():
            fields |= {2: "CE", 5: _coded(value)}
        case str():
            fields |= {2: "FT", 5: escape_lines(value)}
        case _:
            fields |= {2: "NM", 5: str(value), 6: components(observation.unit, "", "UCUM")}
    if observation.is_retracted:  # a receiver that ignores the status must not show the value
        return fields | {5: "", 6: "", 11: "W" if status == "W" else "D"}
    return fields | {8: "A" if observation.is_abnormal else "", 11: status}


def _coded(code: Code, system: str = PRIVATE_SCHEME) -> str:
    return components(code.value, code.label, system)


def _issued(content: Content) -> str:
    return f"{content.issued_at.astimezone(UTC):%Y%m%d%H%M%S%z}"
