"""Find the one patient whom a report belongs to, or refuse. A server may ignore a filter."""

import re

from anyascii import anyascii

from dicom_node.errors import DicomError
from webapp.ehr.content import Patient
from webapp.ehr.fhir.bundle import Json
from webapp.ehr.fhir.client import FhirServer, objects


def find_patient(server: FhirServer, patient: Patient, system: str, issuer: str) -> str:
    """`system` is the identifier system of the IDs that `issuer` gives. Either may be empty."""
    if issuer and patient.issuer not in ("", issuer):
        raise DicomError(f"the patient ID was not issued by {issuer}.")
    answer = server.search_patients(system, patient.id)
    resources = (entry.get("resource") for entry in objects(answer, "entry"))
    matches = [each for each in resources if each and _has_id(each, system, patient.id)]
    has_more = any(link.get("relation") == "next" for link in objects(answer, "link"))
    if len(matches) > 1 or has_more:
        remedy = "" if system else " Set the destination's patient identifier system."
        raise DicomError(f"its search for the patient ID finds several patients.{remedy}")
    if not matches:
        raise DicomError("it has no patient with this ID, and none is ever created.")
    [match] = matches
    _check_is_same(match, patient, has_system=bool(system))
    return f"Patient/{match['id']}"


def _has_id(resource: Json, system: str, value: str) -> bool:
    identifiers = objects(resource, "identifier")
    return any(
        each.get("value") == value and (not system or each.get("system") == system)
        for each in identifiers
    ) and (resource.get("resourceType") == "Patient" and "id" in resource)


def _check_is_same(match: Json, patient: Patient, has_system: bool) -> None:
    links = objects(match, "link")
    if match.get("active") is False or any(each.get("type") == "replaced-by" for each in links):
        raise DicomError("its patient with this ID is inactive, or was merged into another.")
    # FHIR lets a birth date be only a year, or a year and a month.
    ours, theirs = str(patient.birth_date or ""), str(match.get("birthDate") or "")
    if ours and not ours.startswith(theirs):
        raise DicomError("its patient with this ID has another birth date.")
    if ours and ours == theirs:
        return
    family = _words(patient.name.family)
    names = [_words(each.get("family") or each.get("text")) for each in objects(match, "name")]
    if family and any(names):
        if not any(name and (family <= name or name <= family) for name in names):
            raise DicomError("its patient with this ID has another family name.")
    elif not has_system:
        raise DicomError(
            "neither a birth date nor a name confirms its patient with this ID. "
            "Set the destination's patient identifier system."
        )


def _words(name: object) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", anyascii(str(name or "")).lower()))
