"""Find the endoscope picture among black corners, side panels, insets and burnt-in text."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.video.pictures.insets import find_insets
from ml.video.pictures.text import find_text

Image = NDArray[np.uint8]
Mask = NDArray[np.bool_]

SEARCH_SIDE = 960  # pixels; thin text survives at this size
SMALLEST_FIELD = 0.08  # of the frame
BRIGHTEST_BACKGROUND = 24
FRAMES_TO_SEE_TEXT = 6


@dataclass(frozen=True)
class Field:
    box: tuple[float, float, float, float]  # left, top, right, bottom, as shares of the frame
    mask: Mask  # covers the box, at any resolution

    def pixel_box(self, height: int, width: int) -> tuple[int, int, int, int]:
        left, top, right, bottom = map(round, map(mul, self.box, (width, height) * 2))
        return left, top, max(right, left + 1), max(bottom, top + 1)

    def crop(self, frame: Image, side: int) -> Image:
        return resize(self._box_of(frame), side, side)

    def crop_quickly(self, frame: Image, side: int) -> Image:
        """Differs from `crop` by rounding. OpenCV halves a picture far faster than it shrinks
        one by a fraction, so one of a capsule's size is enlarged first."""
        box = self._box_of(frame)
        if side < min(box.shape[:2]) and max(box.shape[:2]) < 2 * side:
            box = resize(box, 2 * side, 2 * side)
        return resize(box, side, side)

    def _box_of(self, frame: Image) -> Image:
        left, top, right, bottom = self.pixel_box(*frame.shape[:2])
        return frame[top:bottom, left:right]

    def inside(self, height: int, width: int) -> Mask:
        """A pixel that touches anything left out is left out too."""
        return resize(self.mask.astype(np.uint8) * np.uint8(255), height, width) > 250

    def place(self, cropped: NDArray, height: int, width: int) -> NDArray:
        """Stretch a map of the box back into a frame of this size."""
        left, top, right, bottom = self.pixel_box(height, width)
        frame = np.zeros((height, width), cropped.dtype)
        frame[top:bottom, left:right] = resize(cropped, bottom - top, right - left)
        return frame

    def in_frame(self, height: int, width: int) -> Mask:
        return self.place(self.mask.astype(np.uint8) * np.uint8(255), height, width) > 250


WHOLE_FRAME = Field((0, 0, 1, 1), np.ones((1, 1), bool))


def resize(image: NDArray, height: int, width: int) -> NDArray:
    shrinking = height * width < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def fit_within(height: int, width: int, side: int) -> tuple[int, int]:
    scale = min(1, side / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def find_field(frames: Sequence[Image]) -> Field:
    """Take one still, or frames from all through a recording, where what never moves is overlay."""
    height, width = fit_within(frames[0].shape[0], frames[0].shape[1], SEARCH_SIDE)
    frames = [resize(frame, height, width) for frame in frames]
    frames = [frame for frame in frames if _shows_something(frame)] or frames
    # Not the very extremes: a title card or a menu may fill a few of the frames.
    peak = _nth_highest(frames, len(frames) // 5)
    trough = ~_nth_highest([~frame for frame in frames], len(frames) // 5)
    brightness, change = brightest_channel(peak), brightest_channel(peak - trough)
    background = min(int(np.percentile(brightness[::4, ::4], 1)), BRIGHTEST_BACKGROUND)
    reddish = peak[..., 0] > peak[..., 2].astype(np.int16) + 6
    inset = scope_guide(trough)
    lit = (brightness > background + 8) & ~inset
    moves = (change > 12).mean() > SMALLEST_FIELD
    outline = _largest_shape(lit & ((change > 12) | reddish) if moves else lit, reddish)
    is_recording = moves and len(frames) >= FRAMES_TO_SEE_TEXT
    if is_recording and (others := find_insets(frames, outline & lit, reddish)).any():
        inset |= others
        outline = _largest_shape(outline & lit & ~others, reddish)
    if outline.mean() < SMALLEST_FIELD:
        return WHOLE_FRAME
    left, top, across, down = cv2.boundingRect(outline.astype(np.uint8))
    mask = outline & ~inset & ~_black_margins(brightness <= background + 3, outline)
    if len(frames) >= FRAMES_TO_SEE_TEXT and (usual := np.median(change[outline])) > 12:
        # Mucosa may look the same in several frames by chance, but it has no thin bright strokes.
        strokes = cv2.morphologyEx(brightest_channel(trough), cv2.MORPH_TOPHAT, _square(lit, 0.03))
        overlay = (strokes > 30) | (~reddish & (brightness > 90))
        mask &= ~_burnt_in(frames, outline, still=(change < max(usual / 4, 6)) & overlay)
    box = (left / width, top / height, (left + across) / width, (top + down) / height)
    return Field(box, mask[top : top + down, left : left + across])


def _shows_something(frame: Image) -> bool:
    return bool((brightest_channel(frame[::8, ::8]) > 32).mean() > SMALLEST_FIELD)


def _nth_highest(frames: Sequence[Image], n: int) -> Image:
    """For each pixel, counting from 0. Many times quicker than sorting."""
    if len(frames) == 1:
        return frames[0]
    highest = [np.zeros_like(frames[0])] * (n + 1)
    for frame in frames:
        for rank, held in enumerate(highest):
            highest[rank], frame = np.maximum(held, frame), np.minimum(held, frame)
    return highest[n]


def brightest_channel(image: Image) -> Image:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def scope_guide(image: Image) -> Mask:
    """The flat green box that shows the scope's shape. Bile and narrow-band light are not flat."""
    found = np.zeros(image.shape[:2], np.uint8)
    if _is_guide_green(image[::8, ::8]).mean() < 0.01:
        return found.astype(bool)
    green = _is_guide_green(image)
    colour = np.median(image[green], axis=0)
    flat = cv2.inRange(image, colour - 16, colour + 16)
    for contour in cv2.findContours(flat, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        _, (across, down), _ = cv2.minAreaRect(contour)
        if cv2.contourArea(contour) > max(0.008 * flat.size, 0.7 * across * down):
            cv2.fillConvexPoly(found, cv2.convexHull(contour), 1)
    return cv2.dilate(found, _square(found, 0.025)).astype(bool)


def _is_guide_green(image: Image) -> Mask:
    red, green, blue = np.moveaxis(image.astype(np.int16), -1, 0)
    return (green > red + 60) & (green > blue + 5) & (green > 100)


def _square(image: NDArray, share: float) -> Image:
    return np.ones((int(min(image.shape[:2]) * share) | 1,) * 2, np.uint8)


def _largest_shape(lit: Mask, reddish: Mask) -> Mask:
    """Opening parts the picture from text; the hull puts dark lumen back inside it."""
    opened = cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, _square(lit, 0.04))
    count, labels = cv2.connectedComponents(opened, connectivity=4)
    outline = np.zeros_like(opened)
    if count > 1:
        coarse = np.s_[::4, ::4]  # enough to tell which is the largest
        tissue = np.bincount(labels[coarse].ravel(), 0.2 + reddish[coarse].ravel(), count)[1:]
        shape = (labels == 1 + tissue.argmax()).view(np.uint8)
        contours = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.fillConvexPoly(outline, cv2.convexHull(np.concatenate(contours)), 1)
    return outline.astype(bool)


def _black_margins(black: Mask, outline: Mask) -> Mask:
    """Dead black that joins the surround, such as a blanked-out inset."""
    count, labels = cv2.connectedComponents((black | ~outline).view(np.uint8), connectivity=4)
    joins_surround = np.zeros(count, bool)
    parts = np.asarray(labels, np.int32)
    joins_surround[parts[~outline]] = True
    return joins_surround[parts]


def _burnt_in(frames: Sequence[Image], outline: Mask, still: Mask) -> Mask:
    """Text over the picture holds still or, like a running clock, is white most of the time."""
    white = np.mean([cv2.inRange(frame, (190,) * 3, (255,) * 3) > 0 for frame in frames], axis=0)
    strokes = ((still | (white > 0.5)) & outline).astype(np.uint8)
    suspect = cv2.dilate(strokes, _square(strokes, 0.04)).astype(bool)
    # Glints and stool hold still too while the picture lingers, so the slow detector decides.
    return suspect & find_text(_nth_highest(frames, len(frames) // 2)) if suspect.any() else suspect
