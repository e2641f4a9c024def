import cv2
import numpy as np
import pytest

from ml.errors import RecordingError
from ml.findings import Procedure
from ml.pipeline.analysis import analyse
from ml.scoring.tracks import score_track
from ml.synthetic.rooms import draw_outside
from ml.synthetic.studies import capsule_frames, colonoscopy_frames
from ml.video.recording import FrameSequence, video_file
from tests.ml.videos import encode


def sequence(frames, per_second, start_s=0):
    frames = list(frames)
    return FrameSequence(frames.__getitem__, np.arange(len(frames)) / per_second, start_s)


@pytest.fixture(scope="module")
def dirty_right():
    return list(colonoscopy_frames((0, 3, 3), fps=2))


def test_a_colonoscopy_from_file_to_findings_and_evidence(tmp_path, model, dirty_right):
    video = encode(tmp_path / "a.mp4", dirty_right, 2, options={"preset": "ultrafast", "g": "4"})
    analysis = analyse([video_file(video)], model)
    found = analysis.findings
    assert (found.procedure, found.verdict, found.cecum) == (
        "colonoscopy",
        "inadequate",
        "recognised",
    )
    assert (found.segments["right"].score, found.segments["left"].score) == (0, 3)
    assert found.bundle == model.bundle.identity
    assert score_track(analysis.track, found.procedure, model.bundle) == found

    assert {key.segment for key in analysis.key_frames} == {"right", "transverse", "left"}
    for key in analysis.key_frames:
        assert not key.image[:, :158].any(), "the text panel must not be copied"
        centre = np.s_[140:340, 300:500]
        assert cv2.absdiff(key.image, dirty_right[key.frame_number - 1])[centre].mean() < 6
    worst = min(analysis.key_frames, key=lambda key: key.visibility)
    assert worst.mask.sum() / worst.image.any(axis=2).sum() > 0.4


def test_videos_of_one_colonoscopy_are_laid_end_to_end(model, dirty_right):
    halves = [sequence(dirty_right[:60], 2), sequence(dirty_right[60:], 2)]
    analysis = analyse(halves, model)
    assert analysis.track.time_s == pytest.approx(np.arange(len(dirty_right)) / 2)
    assert analysis.findings.verdict == "inadequate"
    assert {key.recording for key in analysis.key_frames} == {0, 1}


def test_two_capsule_cameras_share_one_time_line(model):
    frames = list(capsule_frames(72))
    found = analyse([sequence(frames, 4), sequence(frames, 4)], model).findings
    assert (found.procedure, found.frames_analysed, found.duration_s) == ("capsule", 144, 18)


def test_corrupt_capsule_frames_are_left_out_not_called_clean(model):
    frames = list(capsule_frames(60))

    def read(index):
        if index % 3:
            raise RecordingError("corrupt")
        return frames[index]

    found = analyse([FrameSequence(read, np.arange(60.0))], model).findings
    assert (found.frames_usable, found.verdict) == (20, "indeterminate")


@pytest.mark.parametrize("procedure", [None, *Procedure])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_recording_is_indeterminate(model, procedure, level):
    frames = [np.full((120, 160, 3), level, np.uint8)] * 20
    analysis = analyse([sequence(frames, 1)], model, procedure)
    assert analysis.findings.verdict == "indeterminate"
    assert not analysis.key_frames


def test_a_recording_of_the_room_gets_no_score(model):
    random = np.random.default_rng(7)
    frames = [draw_outside(random, 400)[:300] for _ in range(40)]
    found = analyse([sequence(frames, 1)], model).findings
    assert (found.verdict, found.total) == ("indeterminate", None)
