import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import dcmread

from clearlumen.api.result import as_landmarks
from clearlumen.wording import clock
from tests.webapp import recordings
from webapp.cli import main


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def test_dicom_and_plain_video_give_the_same_object(video):
    wrapped, plain = (
        json.loads(analyze(path, "--json", "--procedure", "colonoscopy").stdout)
        for path in (video, video.with_suffix(".mp4"))
    )
    assert wrapped == plain
    assert (plain["procedure"], plain["verdict"]) == ("colonoscopy", "indeterminate")
    assert (plain["frames_analysed"], plain["total"]) == (10, None)
    assert plain.keys() >= {"cecum", "reasons"}
    for name in ("right", "transverse", "left"):
        assert plain["segments"][name].keys() >= {"score", "range", "start_s", "end_s"}


def test_landmarks_give_a_capsule_its_segments(tmp_path):
    path = recordings.capsule(tmp_path / "capsule.dcm", 24)
    whole = json.loads(analyze(path, "--json").stdout)
    assert (whole["frames_analysed"], len(whole["band_shares"]), len(whole["clips"])) == (24, 4, 1)
    assert not whole.get("segments")
    located = json.loads(analyze(path, "--json", "--landmarks", "0,8,16").stdout)
    assert [segment["start_s"] for segment in located["segments"].values()] == [0, 8, 16]
    assert located["total"] == sum(segment["score"] for segment in located["segments"].values())


@pytest.mark.parametrize(
    ("text", "times_s"),
    [("310", (310,)), ("5:10.2", (310.2,)), ("0:59, 60.5,1:02:03", (59, 60.5, 3723))],
)
def test_landmarks_are_one_time_or_three(text, times_s):
    assert as_landmarks(text) == pytest.approx(times_s)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, 48 * 3600))
def test_a_time_that_we_print_is_a_landmark(seconds):
    assert as_landmarks(clock(seconds)) == (seconds,)


def test_a_capsule_video_is_timed_by_acquisition_not_playback(video, tmp_path):
    changes = {"FrameTime": None, "FrameTimeVector": [0] + [100_000] * 9}
    path = recordings.edited(video, tmp_path / "slow.dcm", **changes)
    assert len(json.loads(analyze(path, "--json", "--procedure", "capsule").stdout)["clips"]) == 2


@pytest.mark.parametrize("suffix", [".dcm", ".mp4"])
def test_out_writes_a_report_and_the_text_carries_the_notice(video, tmp_path, suffix):
    result = analyze(video.with_suffix(suffix), "--out", tmp_path / "new" / "folder")
    assert "indeterminate" in result.stdout.splitlines()[0]
    assert "not a cleared medical device" in result.stdout
    assert dcmread(tmp_path / "new" / "folder" / "report.dcm").Modality == "SR"


def test_another_examination_gets_no_score_and_no_report(video, tmp_path):
    changes = {"StudyDescription": "Cystoscopy"}
    path = recordings.edited(video, tmp_path / "upper.dcm", **changes)
    result = analyze(path, "--json", "--out", tmp_path / "out")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["verdict"] == "indeterminate"
    assert not list((tmp_path / "out").iterdir())


def assert_refused(result):
    assert result.exit_code == 1
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("share", [0, 0.001, 0.01, 0.5])
@pytest.mark.parametrize("suffix", [".dcm", ".mp4"])
def test_a_cut_file_is_refused_in_one_line(video, tmp_path, suffix, share):
    content = video.with_suffix(suffix).read_bytes()
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(content[: int(len(content) * share)])
    assert_refused(analyze(path, "--json"))


def test_what_is_no_video_is_refused_in_one_line(tmp_path):
    for path in (tmp_path, tmp_path / "missing.mp4", recordings.still(tmp_path / "still.dcm")):
        assert_refused(analyze(path, "--json"))


@pytest.mark.parametrize(
    "landmarks", ["", "1,2", "a,b,c", "1,0.5,1.5", "0,nan,1", "0,1,500", "0:60"]
)
def test_bad_landmarks_are_refused_in_one_line(video, landmarks):
    assert_refused(analyze(video, "--json", "--landmarks", landmarks))


def test_the_bundle_variable_is_obeyed(video, tmp_path, monkeypatch):
    monkeypatch.setenv("CLEARLUMEN_BUNDLE", str(tmp_path))
    result = analyze(video)
    assert_refused(result)
    assert str(tmp_path) in result.stderr
