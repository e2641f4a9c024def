"""The server refuses a transaction that either of two validators finds fault with."""

from base64 import b64decode, b64encode
from datetime import date

import pytest

from tests.webapp.archives import work_without_pauses as work
from tests.webapp.ehr.records import SYSTEM, add_fhir
from tests.webapp.ehr.studies import CLEAN, analysed, correct, sign, withdraw
from tests.webapp.review.reviewing import Tab, capsule, colonoscopy, pdf_pages, signable
from webapp.ehr.sending import probe
from webapp.studies.models import Delivery

BORN = date(1960, 2, 3)


def results_of(medplum, report):
    stored = {f"Observation/{each['id']}": each for each in medplum.all("Observation")}
    results = (stored[each["reference"]] for each in report["result"])
    parts = (part for each in results for part in [each, *each.get("component", [])])
    return {each["code"]["coding"][0]["code"]: each for each in parts}


def test_one_report_follows_the_study_from_signature_to_corrected_patient(medplum, alice):
    first, second = medplum.add_patient(), medplum.add_patient("P2", family="Other")
    add_fhir(medplum.url, patient_system=SYSTEM)
    study = signable(accession_number="A-1")
    Tab(alice, study).sign(comment='"Washed" <b>|\\')
    work()
    [report] = medplum.all("DiagnosticReport")
    results = results_of(medplum, report)
    assert (report["status"], report["subject"]) == ("final", {"reference": first})
    assert report["resultsInterpreter"] == [{"display": "Alice Tester (alice)"}]
    assert "Synthetic" in pdf_pages(b64decode(report["presentedForm"][0]["data"]))[0]
    numbers = {c: o["valueQuantity"]["value"] for c, o in results.items() if "valueQuantity" in o}
    assert numbers.items() >= {"BBPS-RIGHT": 1, "BBPS-TOTAL": 6, "WITHDRAWAL-TIME": 180}.items()
    assert results["VERDICT"]["valueCodeableConcept"]["coding"][0]["code"] == "inadequate"
    assert results["COMMENT"]["valueString"] == '"Washed" <b>|\\'

    Tab(alice, study).amend().sign(amendment_reason="Seen again", comment="")
    work()
    [report] = medplum.all("DiagnosticReport")
    assert report["status"] == "amended" and "COMMENT" not in results_of(medplum, report)
    assert [each["status"] for each in medplum.all("Observation")] == ["amended"] * 6

    correct(study, patient_id="P2", patient_name="Other^Person")
    Tab(alice, study).amend().sign(amendment_reason="The right patient")
    work()
    for kind in "DiagnosticReport", "Observation":
        filed = {(each["subject"]["reference"], each["status"]) for each in medplum.all(kind)}
        assert filed == {(first, "entered-in-error"), (second, "final")}
    assert len(medplum.all("Patient")) == 2


@pytest.mark.parametrize("result", [capsule(), colonoscopy(landmarks_s=None)])
def test_a_lost_answer_makes_no_duplicate(medplum, result):
    medplum.add_patient()
    medplum.set(answers_to_lose=1)
    add_fhir(medplum.url, unsigned=True)
    study = analysed(result)
    work()
    assert Delivery.objects.get().outcome == "pending"
    count = len(medplum.all("Observation"))
    for change, status in (id, "preliminary"), (sign, "final"), (withdraw, "entered-in-error"):
        change(study)
        work()
        assert [each["status"] for each in medplum.all("DiagnosticReport")] == [status]
        assert [each["status"] for each in medplum.all("Observation")] == [status] * count


def test_a_score_that_the_signer_replaces_is_retracted(medplum):
    medplum.add_patient()
    add_fhir(medplum.url, unsigned=True)
    sign(analysed(colonoscopy(landmarks_s=None)), CLEAN)
    work()
    [report] = medplum.all("DiagnosticReport")
    assert "BBPS-WHOLE" not in results_of(medplum, report)
    statuses = sorted(each["status"] for each in medplum.all("Observation"))
    assert statuses == ["entered-in-error", *["final"] * 6]


@pytest.mark.parametrize(
    "patients, study, options, cause",
    [
        ([{"value": "P10"}], {}, {}, "no patient with this ID"),
        ([{}], {"patient_id": "P9,P1"}, {}, "no patient with this ID"),
        ([{"system": "urn:oid:2.999.2"}], {}, {"patient_system": SYSTEM}, "no patient"),
        ([{}, {"system": "urn:oid:2.999.2"}], {}, {}, "several patients"),
        ([{"birthDate": "1960-02-04"}], {"patient_birth_date": BORN}, {}, "another birth date"),
        ([{"family": "Other"}], {}, {}, "another family name"),
        ([{}], {"patient_name": ""}, {}, "neither a birth date nor a name"),
        ([{"active": False}], {}, {}, "inactive"),
        ([{}], {"patient_id_issuer": "ELSEWHERE"}, {"issuer": "HOSPITAL"}, "not issued by"),
        ([{"birthDate": "1960-02-03", "family": "Married"}], {"patient_birth_date": BORN}, {}, ""),
        ([{"birthDate": "1960", "family": "SYNTHÉTIC"}], {"patient_birth_date": BORN}, {}, ""),
    ],
)
def test_a_patient_is_never_created_or_guessed(medplum, patients, study, options, cause):
    for each in patients:
        medplum.add_patient(**each)
    add_fhir(medplum.url, **options)
    sign(analysed(**study))
    work()
    assert cause in Delivery.objects.get().error
    assert len(medplum.all("DiagnosticReport")) == (0 if cause else 1)
    assert len(medplum.all("Patient")) == len(patients)


def test_a_refusal_names_its_cause_and_holds_back_the_amendment(medplum):
    medplum.add_patient()
    medplum.set(refusal="The chart of P1 is locked")
    add_fhir(medplum.url)
    sign(sign(analysed(), corrections_json={"comment": "a\x0bb"}), CLEAN)
    work()
    first, second = Delivery.objects.order_by("id")
    assert "HTTP 422" in first.error and "The chart of … is locked" in first.error
    assert second.attempts == 0
    medplum.set(refusal=None)
    work()
    assert [each["status"] for each in medplum.all("DiagnosticReport")] == ["amended"]


def test_it_signs_in_with_a_token_or_with_client_credentials(medplum):
    medplum.set(token="t0ken", client=f"Basic {b64encode(b'us:s%C3%A9+cret').decode()}")
    assert "HTTP 401" in probe(add_fhir(medplum.url))
    assert probe(add_fhir(medplum.url, secret="t0ken")) == ""
    client = {"token_url": f"{medplum.root}/token", "username": "us"}
    assert "a token with HTTP 401" in probe(add_fhir(medplum.url, secret="wrong", **client))
    assert probe(add_fhir(medplum.url, secret="sé cret", **client)) == ""
