"""Whether two pictures show the same view, though it has drifted, turned or come closer."""

from itertools import product

import cv2
import numpy as np

from ml.pipeline.motion import SIDE, Levels, Thumbnail, thumbnail
from ml.video.pictures.field import Image

TURNS_DEGREES = range(-20, 21, 4)
ZOOMS = np.geomspace(0.8, 1.25, 9)
MIDDLE = np.s_[12:-12, 12:-12]  # it may lie anywhere in the other picture
SAME_DETAIL = 0.6  # correlation
SAME_LEVELS = 3  # mean difference; a view that stool fills has no detail to compare


class SeenViews:
    def __init__(self) -> None:
        self._seen: list[Thumbnail] = []

    def add_if_new(self, picture: Image) -> bool:
        view = thumbnail(picture)
        if is_new := not any(_is_alike(view, other) for other in self._seen):
            self._seen.append(view)
        return is_new


def _is_alike(first: Thumbnail, second: Thumbnail) -> bool:
    if cv2.norm(first.grey, second.grey, cv2.NORM_L1) < SAME_LEVELS * SIDE**2:
        return True
    return _best_match(first.layers[0], second.layers[0]) >= SAME_DETAIL


def _best_match(first: Levels, second: Levels) -> float:
    def match(turn: float, zoom: float) -> float:
        moved = cv2.getRotationMatrix2D(((SIDE - 1) / 2, (SIDE - 1) / 2), turn, zoom)
        middle = cv2.warpAffine(first, moved, (SIDE, SIDE))[MIDDLE]
        return float(cv2.matchTemplate(second, middle, cv2.TM_CCORR_NORMED).max())

    return max(match(turn, zoom) for turn, zoom in product(TURNS_DEGREES, ZOOMS))
