import cv2
import numpy as np
import pytest

from ml.findings import Procedure
from ml.pipeline.analysis import analyse
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.video.pictures.field import resize
from ml.video.pictures.text import find_text
from ml.video.recording import FrameSequence


def write(frame, colour, scale=0.7):
    cv2.putText(frame, "Doe, Jane 1960-02-29", (40, 200), 0, scale, colour, round(2 * scale))
    return frame


@pytest.mark.parametrize("colour", [(255, 255, 255), (255, 255, 0), (0, 255, 0), (0, 0, 0)])
@pytest.mark.parametrize(("side", "scale"), [(360, 0.6), (1080, 1.4)])
def test_writing_over_mucosa_is_found(colour, side, scale):
    view = resize(draw_colon(np.random.default_rng(1), 360, 2).pixels, side, side)
    written = write(view.copy(), colour, scale)
    found = find_text(written)
    assert found[(written != view).any(axis=2)].all()
    assert found.mean() < 0.2


def test_highlights_stool_and_bubbles_are_not_writing():
    random = np.random.default_rng(0)
    views = [draw_colon(random, 360, score) for score in range(4)]
    views += [draw_capsule_view(random, 336, murk) for murk in (0.1, 0.6)]
    assert np.mean([find_text(view.pixels).mean() for view in views]) < 0.01


def test_a_name_that_shows_briefly_is_not_in_a_key_image(model):
    random = np.random.default_rng(0)
    frames = [draw_colon(random, 320, 3).pixels for _ in range(10)]
    frames[4] = write(draw_colon(random, 320, 0).pixels.copy(), (255, 255, 255))
    recording = FrameSequence(frames.__getitem__, range(10))
    key_frames = analyse([recording], model, Procedure.CAPSULE).key_frames
    [shown] = [each.image for each in key_frames if each.frame_number == 5]
    assert not shown[write(np.zeros((320, 320), np.uint8), 255) > 0].any()
    assert shown.any(axis=2).mean() > 0.7


@pytest.mark.parametrize("name", ["Li", "KIM", "J.Ek"])
def test_a_short_name_is_found(name):
    view = draw_colon(np.random.default_rng(2), 360, 3).pixels
    written = cv2.putText(view.copy(), name, (150, 100), 0, 0.7, (255, 255, 255), 2)
    assert find_text(written)[(written != view).any(axis=2)].all()


@pytest.mark.parametrize("shape", [(1, 1), (32, 2000), (700, 33)])
def test_any_shape_of_frame_is_searched(shape):
    assert not find_text(np.zeros((*shape, 3), np.uint8)).any()
