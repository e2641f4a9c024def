"""Whole synthetic recordings, frame by frame."""

from collections.abc import Iterator
from itertools import chain

import cv2
import numpy as np

from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.rooms import draw_outside
from ml.synthetic.shapes import disc, octagon
from ml.video.pictures.field import Image

HEIGHT, WIDTH = 480, 640
CAPSULE_SIDE = 336
DRAWN_SIDE = 320
VIEW_S = 2
CECUM_VIEWS = 5
SEGMENT_VIEWS = (20, 20, 24)  # over two minutes, or it may be cut off
OUTSIDE_VIEWS = 2
FRAMES_PER_CAPSULE_VIEW = 12


def colonoscopy_frames(segment_scores: tuple[int, int, int], fps: int = 10) -> Iterator[Image]:
    """A withdrawal from the cecum to the room, laid out like a processor's output."""
    random = np.random.default_rng(segment_scores)
    views = [(max(2, segment_scores[0]), True)] * CECUM_VIEWS
    for score, count in zip(segment_scores, SEGMENT_VIEWS, strict=True):
        views += [(score, False)] * count
    panel = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    cv2.putText(panel, "SYNTHETIC", (12, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.65, (255,) * 3, 1)
    field = octagon(HEIGHT, 0.35)[..., np.newaxis]
    inside = (draw_colon(random, DRAWN_SIDE, score, cecum).pixels for score, cecum in views)
    outside = (draw_outside(random, DRAWN_SIDE) for _ in range(OUTSIDE_VIEWS))
    for drawing in chain(inside, outside):
        for view in _drift(drawing, HEIGHT, VIEW_S * fps):
            frame = panel.copy()
            frame[:, -HEIGHT:] = view * field
            yield frame


def capsule_frames(count: int) -> Iterator[Image]:
    """Mostly clean, with one murky stretch."""
    random = np.random.default_rng(0)
    field = disc(CAPSULE_SIDE, 1.05)[..., np.newaxis]
    for first in range(0, count, FRAMES_PER_CAPSULE_VIEW):
        murk = 0.6 * np.exp(-(((first / count - 0.6) / 0.09) ** 2))
        drawing = draw_capsule_view(random, DRAWN_SIDE, murk + random.uniform(0.01, 0.12)).pixels
        for view in _drift(drawing, CAPSULE_SIDE, min(FRAMES_PER_CAPSULE_VIEW, count - first)):
            yield view * field


def _drift(drawing: Image, side: int, frames: int) -> Iterator[Image]:
    for progress in np.linspace(0, 1, frames):
        zoom = side / DRAWN_SIDE * (1.15 - 0.1 * progress)
        turn = cv2.getRotationMatrix2D((DRAWN_SIDE / 2,) * 2, 8 * progress - 4, zoom)
        move = turn + np.array([0, 0, (side - DRAWN_SIDE) / 2])
        view = cv2.warpAffine(drawing, move, (side, side), borderMode=cv2.BORDER_REFLECT)
        yield np.asarray(view, np.uint8)
