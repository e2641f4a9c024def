import json
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.__main__ import main
from benchmarks.inputs import Inputs
from benchmarks.programs.answers import compare_frames
from benchmarks.report import Table, as_data, as_markdown, speed_up
from benchmarks.timing import BenchmarkError, Run, run_once, typical
from ml.findings import Procedure
from ml.track import Track
from tests.dicom_node.objects import video_bytes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the harness reads /proc")


def test_peak_memory_is_the_commands_own():
    assert run_once(["true"]).peak_mb < 30
    assert 100 < run_once([sys.executable, "-c", "b'x' * 100_000_000"]).peak_mb < 140


def test_a_failing_command_gives_no_figure():
    with pytest.raises(BenchmarkError, match="failed: no such video"):
        run_once([sys.executable, "-c", "raise SystemExit('no such video')"])


@pytest.mark.parametrize(("times_s", "reported_s"), [([1, 3, 2], 2), ([60], 60)])
def test_only_short_commands_are_repeated(times_s, reported_s):
    runs = iter(Run(each, 0, 0) for each in times_s)
    assert typical(lambda: next(runs), 3).wall_s == reported_s


@pytest.mark.parametrize(("baseline_s", "word"), [(16, "yes"), (15.9, "**no**")])
def test_a_missed_target_is_shown(baseline_s, word):
    table = Table("", [speed_up("work", Run(2, 1, 1), "plain", Run(baseline_s, 1, 1), 8)])
    assert as_markdown("row", table).endswith(f"| at least 8 times as fast | {word} |\n")
    assert as_data(table)["lines"][0]["met"] == (word == "yes")


def test_a_lengthened_video_repeats_every_frame_evenly(tmp_path):
    def decoded(path):
        with av.open(path) as video:
            return [(frame.time, frame.to_ndarray().tobytes()) for frame in video.decode()]

    clip = tmp_path / "clip.mp4"
    clip.write_bytes(video_bytes())
    once, longer = decoded(clip), decoded(Inputs(tmp_path, tmp_path).lengthened(clip, 10))
    times_s, pictures = zip(*longer, strict=True)
    assert len(longer) > len(once)
    assert list(pictures) == [picture for _, picture in once] * (len(longer) // len(once))
    assert np.allclose(np.diff(times_s), once[1][0] - once[0][0])


def test_frames_are_compared_with_their_nearest_neighbours():
    unused = dict.fromkeys(["span_s", "recording", "frame_number", "site", "region"])
    plain = Track(
        np.arange(4) / 5, usable=np.ones(4, bool), visibility=np.ones(4), bbps=np.eye(4), **unused
    )
    tuned = replace(
        plain,
        time_s=np.array([0, 0.16, 0.44, 0.6]),
        visibility=np.array([1, 1, 0.6, 1]),
        bbps=np.eye(4)[[0, 1, 2, 2]],
    )
    found = compare_frames(tuned, plain, Procedure.COLONOSCOPY)
    assert found["equal_scores"] == 0.75
    assert (found["visibility_difference"], found["largest_offset_s"]) == pytest.approx((0.1, 0.04))


def test_a_row_that_cannot_run_says_why_and_fails_the_command(tmp_path):
    folders = ["--work", str(tmp_path), "--shared", str(tmp_path)]
    result = CliRunner().invoke(main, ["capsule", "--json", *folders])
    assert result.exit_code == 1
    assert "make_study.py is missing" in json.loads(result.stdout)["rows"]["capsule"]["method"]
