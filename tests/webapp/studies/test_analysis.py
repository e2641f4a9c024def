from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydicom import dcmread

from clearlumen import selection
from clearlumen.examination import examine
from clearlumen.sources import StudyFiles
from ml.pipeline import outputs
from ml.pipeline.masks import MaskReader
from tests.webapp import recordings
from webapp.bundles.active import worker_model
from webapp.studies.analysis import scoring as analysis
from webapp.studies.models import State, Study


@pytest.fixture
def passes(monkeypatch):
    """One entry for each recording that goes through the network."""
    seen = []

    def compute(*arguments):
        seen.append(arguments)
        return outputs.compute_outputs(*arguments)

    monkeypatch.setattr(selection, "compute_outputs", compute)
    return seen


def reports(pacs):
    datasets = map(dcmread, pacs.received())
    return {each.SOPInstanceUID: each for each in datasets if each.Modality == "SR"}


def test_a_study_goes_from_receipt_to_delivery_once(push, work, pacs, tmp_path):
    study = push(recordings.capsule(tmp_path / "capsule.dcm"))
    work()
    work()
    study.refresh_from_db()
    assert [event.action for event in study.events.reverse()] == [
        "received",
        "analysed",
        "delivered",
    ]
    assert list(reports(pacs)) == [study.result.report_uid]
    assert study.result.procedure == "capsule"
    assert len(study.result.load_track()) == study.result.findings.frames_analysed == 12
    key = study.result.key_pictures.first()
    picture = cv2.imread(key.picture.path)
    assert cv2.imread(key.overlay.path, cv2.IMREAD_UNCHANGED).shape == (*picture.shape[:2], 4)


def test_a_late_video_supersedes_the_result(push, work, pacs, video, second_video):
    push(second_video)
    work()
    [first_uid] = reports(pacs)
    study = push(video)
    assert (study.state, study.result) == ("received", None)
    work()
    study.refresh_from_db()
    in_order = [recordings.uids(path)["SOPInstanceUID"] for path in (video, second_video)]
    assert study.result.source_uids == in_order
    assert study.result.findings.frames_analysed == 25
    report = reports(pacs)[study.result.report_uid]
    cited = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0]
    assert cited.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first_uid


def test_a_video_that_comes_during_the_analysis_voids_it(
    push, work, pacs, stored, video, second_video, passes
):
    push(video)
    claimed = Study.objects.claim_next(state=State.ANALYSING)
    study = push(second_video)
    analysis.analyse_study(claimed, worker_model())
    assert (study.results.count(), stored("results")) == (0, [])
    work()
    assert len(study.results.get().source_uids) == 2
    assert len(reports(pacs)) == 1
    assert len(passes) == 2


@pytest.mark.parametrize("change", [None, "rules", "file lost"])
def test_a_late_video_costs_only_itself_while_the_outputs_hold(
    push, work, video, second_video, passes, monkeypatch, change
):
    study = push(second_video)
    work()
    if change == "rules":
        monkeypatch.setattr(outputs, "RULES", outputs.RULES + 1)
    elif change:
        Path(study.instances.get().outputs_file.path).unlink()
    push(video)
    work()
    study.refresh_from_db()
    assert len(passes) == (3 if change else 2)
    afresh = examine(StudyFiles([video, second_video]), worker_model(), evidence=False).analysis
    assert study.result.findings == afresh.findings
    np.testing.assert_equal(study.result.load_track().arrays(), afresh.track.arrays())
    with study.result.masks_file.open("rb") as file:
        assert MaskReader(file).chunk(1, 0) == MaskReader(BytesIO(afresh.masks)).chunk(1, 0)


def test_a_damaged_late_video_is_a_gap_until_it_is_mended(
    push, work, video, second_video, tmp_path
):
    push(video)
    work()
    study = push(recordings.damaged(second_video, tmp_path / "late.dcm", "corrupt"))
    work()
    study.refresh_from_db()
    [gap] = study.result.findings.gaps
    assert gap.cause.startswith("Recording 2 cannot be scored.")
    assert study.result.source_uids == [recordings.uids(video)["SOPInstanceUID"]]
    push(second_video)
    work()
    study.refresh_from_db()
    assert (study.result.findings.gaps, len(study.result.source_uids)) == ([], 2)


def test_a_black_video_is_indeterminate(push, work, tmp_path):
    study = push(recordings.black_video(tmp_path / "black.dcm"))
    work()
    study.refresh_from_db()
    assert (study.state, study.result.verdict) == ("delivered", "indeterminate")


def test_another_examination_is_skipped_with_no_report(push, work, pacs, video, tmp_path):
    changes = {"StudyDescription": "Bronchoscopy"}
    study = push(recordings.edited(video, tmp_path / "upper.dcm", **changes))
    work()
    study.refresh_from_db()
    assert (study.state, pacs.received()) == ("skipped", [])
    assert "bronchoscopy" in study.reason


@pytest.mark.parametrize("error", [ZeroDivisionError(), OSError(13, "Permission denied")])
def test_an_unexpected_error_gets_three_attempts(push, work, video, monkeypatch, error):
    def examine(*_, **__):
        raise error

    monkeypatch.setattr(analysis, "examine", examine)
    study = push(video)
    seen = []
    for _ in range(4):
        work()
        study.refresh_from_db()
        seen.append((study.state, study.attempts))
    assert seen == [("received", 1), ("received", 2), ("failed", 3), ("failed", 3)]
    assert (getattr(error, "strerror", None) or "ZeroDivisionError") in study.reason
