from itertools import product

import cv2
import numpy as np
import pytest

from ml.synthetic.bowel import draw_colon
from ml.synthetic.shapes import octagon
from ml.video.pictures.field import WHOLE_FRAME, find_field, resize
from ml.video.pictures.picture import are_blank, picture_of_still

FIELD = octagon(360, 0.35)


def screen(seed, panel=(0, 0, 0), overlay=False):
    """A processor's output: text on the left, the picture from x = 260."""
    frame = np.full((360, 640, 3), panel, np.uint8)
    view = draw_colon(np.random.default_rng(seed), 360, seed % 4).pixels
    frame[:, 260:620][FIELD] = view[FIELD]
    cv2.putText(frame, "NAME^PATIENT", (10, 60), 0, 0.8, (255, 255, 255), 2)
    if overlay:
        cv2.putText(frame, "ID 12345", (300, 180), 0, 0.6, (255, 255, 0), 2)
    return frame


@pytest.mark.parametrize(
    "frames",
    [[screen(0)], [screen(0, (16, 16, 16))], [screen(n, (40, 60, 120)) for n in range(8)]],
    ids=["still", "grey surround", "blue panel"],
)
def test_the_field_is_the_picture_without_corners_or_panel(frames):
    truth = np.zeros((360, 640), bool)
    truth[:, 260:620] = FIELD
    found = find_field(frames).in_frame(360, 640)
    assert (found & truth).sum() / (found | truth).sum() > 0.97
    assert not found[:, :258].any()


def test_text_over_the_picture_is_left_out():
    frames = [screen(n, overlay=True) for n in range(10)]
    text = (frames[0] != screen(0)).any(axis=2)
    found = find_field(frames).in_frame(360, 640)
    assert not (found & text).any()
    assert found.sum() > 0.9 * FIELD.sum()


def test_title_cards_and_black_stretches_do_not_bring_the_panel_into_the_field():
    card, black = np.full((360, 640, 3), (200, 120, 90), np.uint8), screen(0) * np.uint8(0)
    found = find_field([card, *map(screen, range(7)), *[black] * 20]).in_frame(360, 640)
    assert not found[:, :258].any()
    assert found.sum() > 0.95 * FIELD.sum()


def test_mucosa_that_happens_to_repeat_is_not_taken_for_text():
    found = find_field([screen(3), screen(7)] * 8).in_frame(360, 640)
    assert found.sum() > 0.95 * FIELD.sum()


def test_glints_that_hold_still_are_not_taken_for_text():
    frames = [screen(n) for n in range(10)]
    for frame, centre in product(frames, [(350, 100), (520, 130), (400, 250), (480, 200)]):
        cv2.circle(frame, centre, 4, (255, 255, 255), -1)
    assert find_field(frames).in_frame(360, 640)[[100, 130, 250, 200], [350, 520, 400, 480]].all()


def test_a_scope_guide_is_blanked_but_bile_is_not():
    frame = screen(3)
    frame[240:, 260:390] = (17, 160, 130)
    frame[40:140, 420:540] = (120, 150, 40)
    picture, _ = picture_of_still(frame, 180)
    assert not picture.pixels[122:, :63].any()
    assert picture.inside[22:68, 82:138].all()


def test_a_black_recording_has_no_field():
    assert find_field([np.zeros((90, 90, 3), np.uint8)] * 8) is WHOLE_FRAME


@pytest.mark.parametrize(
    ("pixels", "blank"),
    [
        (np.zeros((64, 64, 3)), True),
        (np.full((64, 64, 3), 250), True),
        (np.full((64, 64, 3), 128), True),
        (np.random.default_rng(0).integers(0, 256, (64, 64, 3)), True),
        (draw_colon(np.random.default_rng(0), 64, 0).pixels, False),
    ],
)
def test_black_burnt_flat_and_noisy_frames_are_blank(pixels, blank):
    assert are_blank(pixels.astype(np.uint8)[None], np.ones((1, 64, 64), bool)).tolist() == [blank]


@pytest.mark.parametrize(
    ("main", "inset", "surround"),
    [
        (np.s_[45:315, 140:500], None, 0),
        (np.s_[:, 80:560], None, 60),
        (np.s_[:, 200:], np.s_[240:350, 20:170], 16),
        (np.s_[:, 200:], np.s_[240:350, 50:200], 0),
        (np.s_[:, :], np.s_[235:345, 470:620], 0),
        (np.s_[:, :400], np.s_[:, 400:], 0),
    ],
    ids=["letterbox", "grey bars", "inset apart", "inset touching", "inset over", "side by side"],
)
def test_the_field_is_the_main_picture_in_any_layout(main, inset, surround):
    frames, truth = np.full((8, 360, 640, 3), surround, np.uint8), np.zeros((360, 640), bool)
    random = np.random.default_rng(0)
    for frame in frames:
        frame[main] = resize(draw_colon(random, 160, 2).pixels, *truth[main].shape)
        if inset:
            frame[inset] = resize(
                random.integers(60, 200, (4, 5, 3), np.uint8), *truth[inset].shape
            )
    truth[main] = True
    if inset:
        truth[inset] = False
    found = find_field(list(frames)).in_frame(360, 640)
    assert (found & ~truth).sum() < 0.002 * truth.sum()
    assert found.sum() > 0.9 * truth.sum()


@pytest.mark.parametrize("side", [100, 192, 256, 336, 383, 576])
def test_the_quick_crop_is_the_plain_one_but_for_rounding(side):
    frame = draw_colon(np.random.default_rng(0), side, 1).pixels
    difference = WHOLE_FRAME.crop_quickly(frame, 192) - WHOLE_FRAME.crop(frame, 192).astype(int)
    assert np.abs(difference).mean() < 0.5
    assert abs(difference.mean()) < 0.1
