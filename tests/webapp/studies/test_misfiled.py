import json

import pytest
from click.testing import CliRunner
from django.urls import reverse
from pydicom import dcmread

from dicom_node.results.signed import read_pdf
from tests.webapp.made import colonoscopy_result, make_study
from tests.webapp.queues import run_delivery_queue
from tests.webapp.recordings import edited
from tests.webapp.review.reviewing import Tab, pdf_pages, signable
from webapp.cli import main
from webapp.peers.models import Peer
from webapp.server import startup
from webapp.studies import misfiled, outcomes
from webapp.studies.delivery import send_results
from webapp.studies.forms import CorrectionForm
from webapp.studies.models import Study

pytestmark = pytest.mark.django_db(transaction=True)

RIGHT = {"family_name": "Synthetic", "given_name": "Two", "patient_id": "SYNTHETIC-2"}


@pytest.fixture
def clinician(client_as):
    return client_as("clinician")


def correct(client, study, **typed):
    shown = {name: value or "" for name, value in CorrectionForm.filed_as(study).items()}
    fields = shown | {"corrections_seen": len(study.former_patients), "reason": "Mistyped."}
    return client.post(f"/studies/{study.pk}/patient/", fields | typed)


def reports(pacs):
    datasets = (each for each in map(dcmread, pacs.received()) if each.Modality == "SR")
    return [(each.PatientID, "withdrawn" in each.SeriesDescription) for each in datasets]


def test_a_correction_withdraws_the_result_under_the_identity_that_the_archive_holds(
    clinician, push, work, pacs, video, second_video, tmp_path
):
    push(video)
    work()
    study = Study.objects.get()
    verdict, held = study.verdict, len(pacs.received())
    assert correct(clinician, study, **RIGHT).status_code == 302
    work()
    assert reports(pacs) == [("SYNTHETIC-1", False), ("SYNTHETIC-1", True)]
    study.refresh_from_db()
    event = study.events.get(action="patient-corrected")
    assert (event.old["patient_id"], event.new["patient_id"]) == ("SYNTHETIC-1", "SYNTHETIC-2")
    assert (study.verdict, study.state, event.detail) == (verdict, "analysed", "Mistyped.")
    assert study.result.key_pictures.count() == study.results.first().key_pictures.count()

    push(video)  # the archive knows nothing of it, and later mends its own copy
    push(
        edited(
            second_video, tmp_path / "b.dcm", PatientID="SYNTHETIC-2", PatientName="Synthetic^Two"
        )
    )
    work()
    assert len(pacs.received()) == held + 2  # the withdrawal: its summary and its SR
    send_results(Study.objects.get(), Peer.objects.get(), actor="alice")
    work()
    assert {dcmread(path).PatientID for path in pacs.received()[held + 2 :]} == {"SYNTHETIC-2"}


def test_a_corrected_study_is_signed_again_for_the_right_patient(clinician, pacs):
    study = signable()
    study.recipients.set(Peer.objects.all())
    Tab(clinician, study).sign()
    run_delivery_queue()
    correct(clinician, study, **RIGHT)
    run_delivery_queue()
    study.refresh_from_db()
    assert study.urgency and study.report_is_void
    Tab(clinician, study).amend().sign(amendment_reason="The patient was corrected.")
    run_delivery_queue()
    assert reports(pacs) == [("P1", False), ("P1", True), ("SYNTHETIC-2", False)]
    page = pdf_pages(read_pdf(pacs.received()[-3]))[0]
    assert "SYNTHETIC-2" in page and not study.urgency


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"reason": " ", **RIGHT}, "Give the reason"),
        ({"birth_date": "1960-02-30"}, "no such date"),
        ({"patient_id": "TAKEN"}, "another name"),
        ({"corrections_seen": 1, **RIGHT}, "since this page was opened"),
        ({}, "these details already"),
    ],
)
def test_a_correction_is_refused_with_its_cause(clinician, typed, cause):
    make_study(patient_name="Somebody^Else", patient_id="TAKEN")
    study = make_study(patient_name="Yamada^Taro=山田^太郎", patient_id="P1")
    assert cause in correct(clinician, study, **typed).text
    assert not study.events.filter(action="patient-corrected").exists()


def test_a_withdrawn_study_comes_back_only_when_somebody_reinstates_it(
    clinician, push, work, pacs, video, second_video
):
    study = push(video)
    work()
    for _ in range(2):
        answer = clinician.post(f"/studies/{study.pk}/withdraw/", {"reason": "A test video."})
    assert "withdrawn already" in answer.text
    for path in (video, second_video):
        push(path)
    work()
    clinician.post(f"/studies/{study.pk}/retry/")
    work()
    study.refresh_from_db()
    assert (study.state, study.reason, study.verdict) == ("withdrawn", "A test video.", "")
    assert not clinician.get(reverse("study-list")).context["studies"]
    assert [is_withdrawal for _, is_withdrawal in reports(pacs)] == [False, True]

    clinician.post(f"/studies/{study.pk}/reinstate/", {"reason": "It was real."})
    work()
    study.refresh_from_db()
    assert (study.state, len(study.result.source_uids), len(reports(pacs))) == ("delivered", 2, 3)


def test_an_archive_that_got_nothing_is_told_nothing(push, pacs, work, video):
    study = push(video)
    claimed = Study.objects.claim_next()
    misfiled.withdraw(study.pk, "A test video.", actor="alice")
    outcomes.fail(claimed, "It ends after the withdrawal.")
    work()
    assert (Study.objects.get().state, pacs.received()) == ("withdrawn", [])


@pytest.mark.parametrize("comes_first", [True, False], ids=["held apart", "sent afterwards"])
def test_the_right_patients_copy_takes_the_place_of_a_withdrawn_study(
    push, work, pacs, video, tmp_path, comes_first
):
    wrong, path = push(video), edited(video, tmp_path / "right.dcm", PatientID="SYNTHETIC-2")
    right = push(path) if comes_first else None
    misfiled.withdraw(wrong.pk, "Wrong patient.", actor="alice")
    if right:
        outcomes.retry(right.pk, actor="alice")
    push(path)
    work()
    assert reports(pacs) == [("SYNTHETIC-2", False)]
    assert Study.objects.get(quarantine_number=0).patient_id == "SYNTHETIC-2"


def test_the_commands_do_the_same(monkeypatch):
    def run(line):
        return CliRunner().invoke(main, line, catch_exceptions=False)

    monkeypatch.setattr(startup, "start_django", lambda: None)
    study = signable(colonoscopy_result((3, 3, 3)), patient_name="Yamada^Taro=山田^太郎")
    refused = run(f"study correct-patient {study.uid} --birth-date 11/31/1960 --reason Typo")
    assert "--birth-date: There is no such date" in refused.stderr
    run(f"study correct-patient {study.uid} --patient-id P2 --reason Typo")
    study.refresh_from_db()
    assert (study.patient_id, study.patient_name) == ("P2", "Yamada^Taro=山田^太郎")
    assert "--reason" in run(f"study withdraw {study.pk} --reason ' '").stderr
    run(f"study withdraw {study.pk} --reason 'A test video.'")
    [listed] = json.loads(run("study list --json").stdout)
    assert (listed["state"], listed["reason"], listed["verdict"]) == (
        "withdrawn",
        "A test video.",
        None,
    )
