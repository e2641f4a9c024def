"""A transaction of conditional updates, which can be sent any number of times."""

from base64 import b64encode
from typing import Any
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5

from webapp.ehr.content import DETAILS, PDF, REPORT, Code, Content, Observation, Status

Json = dict[str, Any]

CODES = "urn:clearlumen:codes"
DOCUMENTS = "urn:clearlumen:documents"
TERMINOLOGY = "http://terminology.hl7.org/CodeSystem"
WRONG = "entered-in-error"


def transaction(content: Content, pdf: bytes | None, patient: str) -> Json:
    """`patient` is a reference to one that the server has. No Patient is ever written."""
    shared: Json = {
        "status": WRONG if content.status is Status.WITHDRAWN else content.status.value,
        "subject": {"reference": patient},
        "effectiveDateTime": content.performed_on.isoformat(),
        "issued": content.issued_at.isoformat(timespec="milliseconds"),
    }
    if content.accession_number:
        kind = _coding(f"{TERMINOLOGY}/v2-0203", Code(value="ACSN", label="Accession ID"))
        accession = {"type": {"coding": [kind]}, "value": _string(content.accession_number)}
        shared["basedOn"] = [{"type": "ServiceRequest", "identifier": accession}]
    if content.signer:
        shared["performer"] = [{"display": _string(content.signer.label)}]
    category = _standard("observation-category", Code(value="procedure", label="Procedure"))
    entries = [
        _entry(
            "Observation",
            f"{content.document_id}-{code}",
            shared | result | {"category": [category]},
        )
        for code, result in _results(content.observations).items()
    ]
    standing = [{"reference": e["fullUrl"]} for e in entries if e["resource"]["status"] != WRONG]
    report = shared | _report(content, pdf) | ({"result": standing} if standing else {})
    entries.append(_entry("DiagnosticReport", content.document_id, report))
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries}


def _report(content: Content, pdf: bytes | None) -> Json:
    study = {"system": "urn:dicom:uid", "value": _string(f"urn:oid:{content.study_uid}")}
    report: Json = {
        "code": _concept(REPORT, _coding("http://loinc.org", content.loinc)),
        "imagingStudy": [{"type": "ImagingStudy", "identifier": study}],
        "conclusion": _string(content.text),
    }
    if content.signer:
        report["resultsInterpreter"] = [{"display": _string(content.signer.label)}]
    if pdf:
        data = b64encode(pdf).decode()
        report["presentedForm"] = [
            {"contentType": "application/pdf", "title": PDF.label, "data": data}
        ]
    return report


def _results(observations: list[Observation]) -> dict[str, Json]:
    """The details share one Observation, since Medplum takes only eight conditional updates."""
    details = [_result(each) for each in observations if each.is_detail and not each.is_retracted]
    return {
        **{each.code.value: _result(each) for each in observations if not each.is_detail},
        DETAILS.value: {"code": _concept(DETAILS)} | ({"component": details} if details else {}),
    }


def _result(observation: Observation) -> Json:
    snomed = [_coding("http://snomed.info/sct", observation.snomed)] if observation.snomed else []
    result: Json = {"code": _concept(observation.code, *snomed)}
    if observation.is_retracted:
        return result | {"status": WRONG}
    if observation.is_abnormal:
        abnormal = Code(value="A", label="Abnormal")
        result["interpretation"] = [_standard("v3-ObservationInterpretation", abnormal)]
    match value := observation.value:
        case None:
            unknown = Code(value="unknown", label="Unknown")
            return result | {"dataAbsentReason": _standard("data-absent-reason", unknown)}
        case Code():
            return result | {"valueCodeableConcept": _concept(value)}
        case str():
            return result | {"valueString": _string(value)}
    unit = observation.unit
    ucum = {"unit": unit.strip("{}"), "system": "http://unitsofmeasure.org", "code": unit}
    return result | {"valueQuantity": {"value": value, **ucum}}


def _entry(kind: str, identifier: str, fields: Json) -> Json:
    search = urlencode({"identifier": f"{DOCUMENTS}|{identifier}"}, safe=":")
    identity = {"resourceType": kind, "identifier": [{"system": DOCUMENTS, "value": identifier}]}
    return {
        "fullUrl": uuid5(NAMESPACE_URL, f"{DOCUMENTS}:{identifier}").urn,
        "resource": identity | fields,
        "request": {"method": "PUT", "url": f"{kind}?{search}"},
    }


def _concept(code: Code, *others: Json) -> Json:
    return {"coding": [_coding(CODES, code), *others], "text": code.label}


def _standard(system: str, code: Code) -> Json:
    return {"coding": [_coding(f"{TERMINOLOGY}/{system}", code)]}


def _coding(system: str, code: Code) -> Json:
    return {"system": system, "code": code.value, "display": code.label}


def _string(text: str) -> str:
    """FHIR allows no control character but the tab and the line breaks."""
    return "".join(c if c >= " " or c in "\t\r\n" else " " for c in text).strip() or "-"
