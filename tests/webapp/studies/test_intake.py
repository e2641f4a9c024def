import pytest
from django.db import IntegrityError

from dicom_node.services.stand_in import StandInPacs
from tests.webapp.recordings import damaged, edited, still, study_uid, uids
from webapp.archives.registry import save_peer
from webapp.studies.intake import receiving as intake
from webapp.studies.models import Instance, Result, Study
from webapp.studies.outcomes import retry


def states():
    return list(Study.objects.order_by("id").values_list("state", flat=True))


def test_the_original_is_kept_under_a_name_of_our_own(push, video, stored, tmp_path):
    sent = edited(video, tmp_path / "sent.dcm", PatientID="../../escape")
    study = push(sent)
    [kept] = stored("received")
    assert kept.read_bytes() == sent.read_bytes()
    assert kept.stat().st_mode & 0o077 == 0
    assert "escape" not in str(kept)
    assert study.uid not in str(kept)
    assert (study.state, study.patient_id) == ("received", "../../escape")
    assert study.events.get().actor == "DEMO_PACS"


def test_a_copy_changes_nothing_even_with_an_edited_header(push, work, video, stored, tmp_path):
    push(video)
    work()
    study = push(edited(video, tmp_path / "copy.dcm", AccessionNumber="ADDED BY THE PACS"))
    work()
    assert states() == ["delivered"]
    assert Result.objects.count() == len(stored("received")) == 1
    assert study.events.first().action == "received-again"


def test_a_second_sender_of_a_study_gets_the_same_result(push, work, pacs, video, tmp_path):
    push(video)
    work()
    with StandInPacs(tmp_path / "other", "OTHER") as other:
        save_peer("OTHER", other.peer.host, other.peer.port, actor="test")
        push(video, "OTHER")
        work()
        assert {path.name for path in other.received()} == {path.name for path in pacs.received()}
    assert Result.objects.count() == 1


def test_a_pulled_study_that_is_then_pushed_counts_as_pushed(push, video):
    push(video)
    Study.objects.update(origin="pulled", backlog=True)
    study = push(video)
    assert (study.origin, study.backlog) == ("pushed", False)


def test_our_own_results_start_no_loop(push, work, pacs, video):
    push(video)
    work()
    assert pacs.received()
    for path in pacs.received():
        push(path)
    work()
    assert states() == ["delivered"]
    assert Result.objects.count() == Instance.objects.count() == 1


@pytest.mark.parametrize(
    "change",
    [{"PatientID": "SYNTHETIC-2"}, {"PatientName": "Synthetic^Two"}],
    ids=lambda change: next(iter(change)),
)
def test_another_patient_is_held_apart(push, work, video, second_video, tmp_path, change):
    first = push(video)
    held = push(edited(second_video, tmp_path / "other.dcm", **change))
    work()
    assert states() == ["delivered", "failed"]
    assert "another patient" in held.reason
    assert first.results.get().source_uids == [uids(video)["SOPInstanceUID"]]
    assert held.instances.count() == 1


@pytest.mark.parametrize(
    ("change", "studies"),
    [({"AccessionNumber": "B"}, 2), ({"StudyDate": "20240302"}, 2), ({"AccessionNumber": ""}, 1)],
)
def test_without_an_id_the_accession_and_the_day_must_agree(
    push, video, second_video, tmp_path, change, studies
):
    nameless = {"PatientID": "", "PatientName": "", "AccessionNumber": "A", "StudyDate": "20240301"}
    push(edited(video, tmp_path / "first.dcm", **nameless))
    push(edited(second_video, tmp_path / "second.dcm", **nameless | change))
    assert states() == ["received", "failed"][:studies]


def test_one_name_in_two_spellings_is_one_patient(push, video, second_video, tmp_path):
    push(video)
    study = push(edited(second_video, tmp_path / "other.dcm", PatientName="SYNTHETIC^ONE^^^"))
    assert study.instances.count() == 2


def test_other_content_under_one_uid_is_held_and_never_sent(
    push, work, pacs, video, second_video, tmp_path
):
    push(video)
    work()
    sent = pacs.received()
    impostor = edited(second_video, tmp_path / "other.dcm", **uids(video))
    push(impostor)
    held = push(impostor)
    assert states() == ["delivered", "failed"]
    assert "SOP Instance UID" in held.reason
    retry(held.pk, actor="test")
    work()
    assert states() == ["delivered", "analysed"]
    assert pacs.received() == sent


def test_a_sound_copy_replaces_a_damaged_one(push, work, video, stored, tmp_path):
    push(damaged(video, tmp_path / "damaged.dcm", "truncated"))
    work()
    assert states() == ["failed"]
    push(video)
    work()
    assert states() == ["delivered"]
    assert len(stored("received")) == 2


@pytest.mark.parametrize("way", ["same UID", "too early", "exported again"])
def test_a_mended_copy_closes_the_gap_of_a_late_video(
    push, work, video, second_video, tmp_path, way
):
    timed = {"AcquisitionDateTime": "20240301120000"}
    cut = damaged(second_video, tmp_path / "cut.dcm", "truncated")
    new_uid = {"SOPInstanceUID": "1.2.3.4"} if way == "exported again" else {}
    mended = edited(second_video, tmp_path / "mended.dcm", **timed, **new_uid)
    study = push(video)
    push(edited(cut, cut, **timed))
    if way == "too early":
        push(mended)
    work()
    study.refresh_from_db()
    assert (study.state, study.gaps) == ("delivered", 1)
    push(mended)
    work()
    study.refresh_from_db()
    assert (study.state, study.gaps, len(study.result.source_uids)) == ("delivered", 0, 2)


def test_stills_alone_are_skipped_until_a_video_comes(push, work, pacs, video, tmp_path):
    study = push(still(tmp_path / "still.dcm", StudyInstanceUID=study_uid(video)))
    work()
    study.refresh_from_db()
    assert (study.state, pacs.received()) == ("skipped", [])
    assert "no video" in study.reason
    push(video)
    work()
    assert states() == ["delivered"]


def test_a_late_still_leaves_the_result_alone(push, work, video, tmp_path):
    push(video)
    work()
    study = push(still(tmp_path / "still.dcm", StudyInstanceUID=study_uid(video)))
    work()
    assert states() == ["delivered"]
    assert (study.instances.count(), study.results.count()) == (2, 1)


def test_a_receipt_that_cannot_be_recorded_leaves_nothing(push, video, stored, monkeypatch):
    def refuse(*_, **__):
        raise IntegrityError

    monkeypatch.setattr(intake, "record", refuse)
    with pytest.raises(IntegrityError):
        push(video)
    assert (states(), stored("received")) == ([], [])
