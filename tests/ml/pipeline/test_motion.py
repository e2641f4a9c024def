"""From pictures, through the flow, to places and freezes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ml.pipeline.motion import MotionTracker, thumbnail
from ml.scoring.colonoscopy.inspection import inspect
from ml.synthetic.bowel import draw_colon
from ml.synthetic.shapes import octagon
from tests.ml.tracks import colonoscopy

SIDE = 192
WALLS = [draw_colon(np.random.default_rng(seed), 2 * SIDE, 1).pixels for seed in range(4)]


def picture(left, wall=0, noise=0):
    view = cv2.getRectSubPix(WALLS[wall], (SIDE, SIDE), (SIDE / 2 + left, SIDE))
    grain = np.random.default_rng(noise).integers(0, 5, view.shape, np.uint8)
    return cv2.add(view, grain) * octagon(SIDE, 0.35).astype(np.uint8)[..., np.newaxis]


def inspected(pictures):
    tracker = MotionTracker()
    motion = np.array([tracker.follow(thumbnail(each)) for each in pictures])
    return inspect(replace(colonoscopy((1, len(pictures) / 5)), motion=motion))


@pytest.mark.parametrize(
    ("lefts", "places"),
    [(20 + 15 * np.sin(np.arange(50) / 2), 1), (3.2 * np.arange(50), 3), (0.1 * np.arange(50), 1)],
    ids=["swaying", "travelling", "creeping"],
)
def test_a_new_place_starts_once_the_picture_has_drifted_by_a_third(lefts, places):
    found = inspected([picture(left, noise=n) for n, left in enumerate(lefts)])
    assert found.place[-1] == places
    assert not found.frozen.any()


def test_a_cut_starts_a_new_place():
    assert inspected([picture(n % 10, wall=n // 10) for n in range(40)]).place[-1] == 4


def test_a_frozen_picture_is_found_through_noise():
    found = inspected([picture(0, noise=n) for n in range(50)])
    assert found.live_s.sum() == pytest.approx(2)
