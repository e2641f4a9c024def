import highdicom as hd
import pytest
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import ProtectedError
from django.urls import reverse
from pydicom import dcmread

from dicom_node.results.signed import read_pdf
from ml.findings import Gap
from tests.dicom_node.objects import run, validation_errors
from tests.dicom_node.results.test_results import groups_of, values_of
from tests.webapp.made import make_study, sign
from tests.webapp.review.reviewing import (
    CLEAN,
    Tab,
    acted_out,
    analyse_again,
    by_the_old_rules,
    capsule,
    colonoscopy,
    correctable,
    pdf_pages,
    signable,
)
from webapp.peers.models import Peer
from webapp.review import signing
from webapp.review.models import Draft
from webapp.studies.models import Report, Study, Urgency

pytestmark = pytest.mark.django_db
WASHED = {"score_right": "2", "reason_right": "Clean after washing"}


def paths(report):
    return [default_storage.path(name) for name in report.dicom_files]


def predecessors(path):
    [study] = dcmread(path).PredecessorDocumentsSequence
    series = study.ReferencedSeriesSequence
    return [each.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for each in series]


def assert_valid(report):
    assert list(map(validation_errors, paths(report))) == [[], [], []]
    structured = paths(report)[-1]
    dump = run("dsrdump", structured).stdout
    # This dsrdump has no value checker for UTF-8, and says so.
    assert [e for e in dump.splitlines() if e[:2] in ("W:", "E:") and "VR checker" not in e] == []


def test_signing_makes_a_verified_report_beside_the_automatic_result(alice, django_user_model):
    django_user_model.objects.update(first_name="Ada", last_name="Synthetic")
    tab = Tab(alice, signable())
    tab.correct(**WASHED, exclusions=["inflammation"], comment="Mild colitis")
    assert "Signed report" in tab.sign().text
    study, report = tab.study, tab.study.report
    assert (study.verdict, study.automatic_verdict, study.excluded) == (
        "adequate",
        "inadequate",
        True,
    )
    assert (report.signer, report.exclusions) == ("alice", ["inflammation"])
    assert not Draft.objects.exists()
    event = study.events.get(action="signed")
    assert (event.old["right"], event.new["right"]) == (1, 2)

    assert_valid(report)
    document, _, structured = paths(report)
    dataset = hd.sr.srread(structured)
    assert (dataset.VerificationFlag, dataset.PatientID) == ("VERIFIED", "P1")
    assert (dataset.StudyInstanceUID, dataset.SOPInstanceUID) == (study.uid, report.report_uid)
    assert dataset.VerifyingObserverSequence[0].VerifyingObserverName == "Synthetic^Ada"
    assert predecessors(structured) == [study.result.report_uid]
    assert [each[2] for each in dataset.get_evidence()] == study.result.source_uids
    groups = groups_of(structured)
    overall, right = values_of(groups["Bowel preparation"]), values_of(groups["Right colon"])
    assert (overall["VERDICT"], overall["AUTO-VERDICT"]) == ("ADEQUATE", "INADEQUATE")
    assert (right["BBPS-SEGMENT"], right["AUTO-SCORE"], overall["EXCLUSION"]) == (
        2,
        1,
        "INFLAMMATION",
    )
    assert "not verified" not in str(dataset)

    pdf = alice.get(reverse("report-pdf", args=[study.pk, 1])).getvalue()
    assert pdf == read_pdf(document)
    [text] = pdf_pages(pdf)
    for words in ("Adequate", "7 of 9", "Clean after washing", "Mild colitis", "Ada Synthetic"):
        assert words in text
    assert study.events.first().action == "downloaded"


def test_a_capsule_report_has_its_grade(alice):
    tab = Tab(alice, signable(capsule()))
    tab.correct(start_right="10:00", start_transverse="20:00", start_left="30:00")
    tab.sign()
    assert_valid(tab.study.report)
    overall = groups_of(paths(tab.study.report)[-1])["Bowel preparation"]
    assert values_of(overall)["CCCLEAR-GRADE"] == "EXCELLENT"


def test_any_script_and_markup_stay_text_on_one_page(client_as, django_user_model):
    client = client_as("clinician")
    django_user_model.objects.update(last_name="Παπα^δό=που\\λος", first_name="Ζωή" * 40)
    markup = '#read("x") *b* <i>x</i> $y$ ]'
    study = signable(
        patient_name="Иванова^Юлия=山田^花子", accession_number=markup, unit="W " * 2000
    )
    tab = Tab(client, study)
    tab.correct(comment=f"{markup} {'long ' * 90}", score_left="none", reason_left="é " * 100)
    tab.sign()
    assert_valid(study.report)
    assert dcmread(paths(study.report)[-1]).PatientName == study.patient_name
    [text] = pdf_pages(read_pdf(paths(study.report)[0]))
    assert "Иванова, Юлия" in text and "Ivanova, Yuliya" in text
    assert markup in text and "Signed electronically" in text


def test_an_override_needs_its_reason(alice):
    tab = Tab(alice, correctable())
    tab.correct(score_right="2")
    assert "right colon: Give one before you sign" in tab.sign(reason_right=" ").text
    assert tab.study.report is None


def test_a_refused_signature_ends_at_the_study_and_keeps_what_was_typed(alice):
    tab = Tab(alice, correctable())
    response = tab.sign(exclusions=["incomplete"], comment="Looping")
    assert response.redirect_chain == [(tab.study.get_absolute_url(), 302)]
    assert "Why the procedure was incomplete: Give one" in response.text
    assert 'value="Looping"' in response.text and tab.study.report is None
    reloaded = alice.get(reverse("study-sign", args=[tab.study.pk]))
    assert reloaded.url == tab.study.get_absolute_url()


def test_a_gap_is_shown_and_must_be_acknowledged(alice, bob):
    tab = Tab(alice, signable(acted_out(*CLEAN, gaps=[Gap(cause="Video 2 is damaged.")])))
    assert tab.text.index("Video 2 is damaged.") < tab.text.index('id="verdict"')
    assert "acknowledge that to sign" in tab.sign().text and tab.study.report is None
    tab.correct(gaps_acknowledged="on")
    ticked = 'id="id_gaps_acknowledged" checked'
    assert ticked in Tab(alice, tab.study).text and ticked not in Tab(bob, tab.study).text
    tab.sign()
    assert tab.study.verdict == "adequate"
    assert tab.study.events.get(action="signed").new["gaps_acknowledged"]


def test_a_result_of_the_old_rules_can_be_corrected_and_signed(alice):
    tab = Tab(alice, signable(by_the_old_rules()))
    assert "made by the old rules" in tab.text and 'data-part="cecum">' in tab.text
    assert tab.correct(start_transverse="2:10")["findings"]["cecum"] == "unknown"
    assert tab.correct(cecum_confirmed="on")["findings"]["verdict"] == "adequate"
    assert "old rules" not in tab.sign().text and tab.study.verdict == "adequate"


def test_a_result_that_the_signer_has_not_seen_is_shown_first(alice):
    tab = Tab(alice, sign(make_study(colonoscopy()))).amend()
    page = tab.sign(**WASHED, amendment_reason="Second look").text
    assert "Not signed yet" in page and "Adequate, BBPS 2 + 2 + 3" in page
    assert 'value="Second look"' in page
    assert tab.study.report.version == 1


def test_a_pdf_that_is_lost_says_so(alice):
    study = sign(make_study(colonoscopy()), dicom_files=["reports/lost.dcm"])
    page = alice.get(reverse("report-pdf", args=[study.pk, 1]), follow=True)
    assert "The PDF is missing" in page.text


def test_a_change_while_the_documents_are_written_stops_the_signature(
    alice, bob, monkeypatch, stored
):
    study = signable()
    tab, other, render = Tab(alice, study), Tab(bob, study), signing.render_pdf

    def render_slowly(*arguments):
        other.correct(exclusions=["defective"])
        return render(*arguments)

    monkeypatch.setattr(signing, "render_pdf", render_slowly)
    assert "edited by bob" in tab.sign().text
    assert not Report.objects.exists() and stored("reports") == []


def test_a_lost_file_leaves_the_draft_and_no_report(alice):
    tab = Tab(alice, signable())
    default_storage.delete(tab.study.result.dicom_files[-1])
    assert "a file could not be read or written" in tab.sign(comment="Kept").text
    assert (tab.study.report, Draft.objects.get().corrections.comment) == (None, "Kept")


def test_an_amendment_is_a_new_version_and_the_old_one_cannot_change(alice, bob):
    tab = Tab(alice, signable())
    tab.sign()
    first = tab.study.report
    assert "signed by alice" in tab.sign().text  # a second click
    assert "is signed" in Tab(bob, tab.study).correct(**WASHED)["conflict"]
    tab = Tab(bob, tab.study).amend()
    tab.correct(**WASHED)
    assert "Reason for the amendment: Give one" in tab.sign().text
    assert tab.study.verdict == "inadequate"
    tab.sign(amendment_reason="Second look")
    second = tab.study.report
    assert (second.version, second.signer, tab.study.verdict) == (2, "bob", "adequate")
    assert predecessors(paths(second)[-1]) == [first.report_uid]
    signed, amended = (dcmread(paths(each)[1]) for each in (first, second))
    assert signed.SeriesInstanceUID != amended.SeriesInstanceUID
    assert signed.SeriesDescription.startswith(f"Signed {first.signed_at.year}-")
    assert amended.SeriesDescription.startswith("Amended (version 2) 20")
    assert "is inadequate" in signed.ImageComments and "replaces version 1" in amended.ImageComments
    assert "Second look" in pdf_pages(read_pdf(paths(second)[0]))[0]
    assert "Inadequate" in pdf_pages(read_pdf(paths(first)[0]))[0]
    with pytest.raises(IntegrityError, match="never changes"), transaction.atomic():
        Report.objects.filter(pk=first.pk).update(signer="bob")
    for report in (first, second):
        with pytest.raises(ProtectedError):
            report.delete()


@pytest.mark.parametrize(
    ("late_recording", "notice", "urgency", "total"),
    [
        (False, "The signed report stands", Urgency.NONE, "2 + 2 + 0"),
        (True, "does not cover it", Urgency.DOUBTFUL, "1 + 2 + 0"),
    ],
)
def test_a_signed_study_that_gets_a_new_result(alice, late_recording, notice, urgency, total):
    tab = Tab(alice, signable())
    tab.correct(**WASHED)
    tab.sign()
    study, first = tab.study, tab.study.report
    analyse_again(study, colonoscopy((1, 2, 0)), late_recording)
    tab = Tab(alice, study)
    assert notice in tab.text and "Adequate, BBPS 2 + 2 + 3" in tab.text
    assert study.urgency == urgency
    tab = tab.amend()
    assert f"Inadequate, BBPS {total}" in tab.text
    tab.sign(amendment_reason="New result", **{} if late_recording else WASHED)
    assert (study.report.result, study.urgency) == (study.result, Urgency.NONE)
    assert predecessors(paths(study.report)[-1]) == [first.report_uid, study.result.report_uid]


def test_sign_and_open_next(alice):
    following, _, study = signable(), make_study(colonoscopy(), endoscopist="B"), signable()
    alice.post(reverse("study-reviewer"), {"endoscopist": "A"})
    assert Tab(alice, study).sign(next="").context["study"] == following
    assert "No other study needs" in Tab(alice, following).sign(next="").text


def test_the_archive_gets_the_signed_documents_and_a_late_video_holds_amendments(
    alice, push, work, pacs, video, second_video
):
    study = push(video)
    work()
    Tab(alice, study).sign()
    work()
    received = {dcmread(path).SOPInstanceUID: path for path in pacs.received()}
    assert predecessors(received[study.report.report_uid]) == [study.result.report_uid]
    assert dcmread(paths(study.report)[0]).SOPInstanceUID in received
    assert_valid(study.report)

    Tab(alice, study).amend()
    push(second_video)
    tab = Tab(alice, study)
    assert "Amendment on hold" in tab.text
    assert "being analysed again" in tab.sign(amendment_reason="Too soon").text
    work()
    Tab(alice, study).sign(amendment_reason="A second video")
    assert len(hd.sr.srread(paths(study.report)[-1]).get_evidence(True)) == 2


def test_an_unsigned_result_is_sent_on_request(alice, pacs, work):
    tab = Tab(alice, signable(origin="uploaded"))
    for wrong in ("", "x", 10**30):
        tab.fields["peer"] = wrong
        assert "Choose one" in tab.post("send", follow=True).text
    tab.fields["peer"] = Peer.objects.get().pk
    tab.post("send")
    work()
    [path] = pacs.received()
    assert dcmread(path).SOPInstanceUID == Study.objects.get().result.report_uid


def test_the_pdf_keeps_the_range_of_an_uncertain_score():
    study = sign(make_study(acted_out(("cecum", 16), (3, 60), (0.3, 60), (3, 100))))
    assert "as the landmarks are uncertain" in pdf_pages(signing.render_pdf(study.report, ""))[0]
