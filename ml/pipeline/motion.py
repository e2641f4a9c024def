"""How the picture moves from one analysed frame to the next, by dense optical flow."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.track import UNRELATED
from ml.video.pictures.field import Image

SIDE = 64
DETAIL_WINDOW = (9, 9)  # what is coarser is lighting, which any two places share
STRONGEST_DETAIL = 10  # grey levels: glints come and go
STILL_LEVELS = 0.8  # the mean difference that noise and compression leave in a frozen picture
NOISE_VARIANCE = 0.25  # so that two featureless pictures do not match

Levels = NDArray[np.float32]
_GRID = np.stack(np.meshgrid(*[np.arange(SIDE, dtype=np.float32)] * 2), axis=-1)
_MIDDLE = np.s_[12:-12, 12:-12]  # the picture's edge stands still, and holds the flow back
_FROM_CENTRE = _GRID[_MIDDLE] - (SIDE - 1) / 2


@dataclass(frozen=True)
class Thumbnail:
    grey: Image
    layers: Levels  # the detail, and the picture less its mean


def thumbnail(picture: Image) -> Thumbnail:
    full = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    grey = np.asarray(cv2.resize(full, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)
    # What is blacked out stands still, and would always match.
    lit = cv2.erode(np.minimum(grey, 1), np.ones((3, 3), np.uint8))
    inside, levels = lit.astype(np.float32), grey.astype(np.float32)
    around = cv2.blur(levels * inside, DETAIL_WINDOW) / (cv2.blur(inside, DETAIL_WINDOW) + 1e-6)
    detail = (levels - around).clip(-STRONGEST_DETAIL, STRONGEST_DETAIL)
    layers = np.stack([detail, levels - cv2.mean(grey, lit)[0]]) * inside
    return Thumbnail(grey, layers)


class MotionTracker:
    """Takes the frames of one recording, in order."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._last: Thumbnail | None = None
        self._changed: Image = np.zeros((SIDE, SIDE), np.uint8)

    def follow(self, now: Thumbnail) -> Levels:
        last, self._last = self._last, now
        still = cv2.norm(self._changed, now.grey, cv2.NORM_L1) < STILL_LEVELS * SIDE**2
        if not still:
            self._changed = now.grey
        if last is None:
            return UNRELATED
        flow = self._flow.calc(last.grey, now.grey, None)  # type: ignore[call-overload]
        seen = flow[_MIDDLE]
        right, down = np.divide(cv2.mean(seen)[:2], SIDE)
        growth = np.vdot(seen, _FROM_CENTRE) / np.vdot(_FROM_CENTRE, _FROM_CENTRE)
        match, likeness = (
            _correlation(before, cv2.remap(after, _GRID + flow, None, cv2.INTER_LINEAR))
            for before, after in zip(last.layers, now.layers, strict=True)
        )
        zoom = np.log1p(max(growth, -0.9))
        return np.array([right, down, zoom, match, likeness, still], np.float32)


def _correlation(first: Levels, second: Levels) -> float:
    powers = [float(np.vdot(each, each)) + NOISE_VARIANCE * each.size for each in (first, second)]
    return float(np.vdot(first, second)) / (powers[0] * powers[1]) ** 0.5
