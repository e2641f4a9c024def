"""Find writing in one frame. Text that shows only briefly is not in the recording's field mask."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.video.field import Image, Mask, resize

SEARCH_HEIGHT = 540
STROKE_SHARE = 0.02  # of the frame's height: the widest stroke
LOWEST_LETTER, TALLEST_LETTER_SHARE = 6, 0.12
FEWEST_LETTERS = 5
MOST_MARKS = 1500  # the tallest; each is compared with each


def find_text(frame: Image) -> Mask:
    """Rows of letter-like marks, with a margin for the letters that were missed."""
    height, width = frame.shape[:2]
    shrink = max(1, height // SEARCH_HEIGHT)
    found = np.zeros((height, width), bool)
    for marks in _marks(resize(frame, height // shrink, max(1, width // shrink))):
        for line in _lines(_letters(marks)):
            left, top, right, bottom = (shrink * each for each in line)
            across, down = 5 * (bottom - top), 2 * (bottom - top) // 3
            found[max(0, top - down) : bottom + down, max(0, left - across) : right + across] = True
    return found


def _marks(frame: Image) -> Iterator[Mask]:
    """What is thin, and lighter, darker, greener or yellower than its surroundings."""
    kernel = np.ones((max(7, int(len(frame) * STROKE_SHARE)) | 1,) * 2, np.uint8)
    grey, redness, blueness = (
        np.asarray(plane, np.uint8) for plane in cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb))
    )
    planes = [(grey, (30, 55, 90)), (~grey, (40, 80)), (~redness, (20, 45)), (~blueness, (18, 35))]
    for plane, contrasts in planes:
        strokes = cv2.morphologyEx(plane, cv2.MORPH_TOPHAT, kernel)
        yield from (strokes > contrast for contrast in contrasts)


def _letters(marks: Mask) -> NDArray[np.int64]:
    """For each mark: its box, how many letters have run together in it, and if it has strokes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    height = stats[:, cv2.CC_STAT_HEIGHT]
    fitting = np.flatnonzero(
        (height >= LOWEST_LETTER) & (height <= TALLEST_LETTER_SHARE * len(marks))
    )
    letters = []
    for label in fitting[np.argsort(-height[fitting])][:MOST_MARKS]:
        left, top, across, down, area = stats[label].tolist()
        own = (labels[top : top + down, left : left + across] == label).astype(np.int8)
        strokes = np.count_nonzero(np.diff(own, prepend=0) == 1) / down  # in an average row
        count = max(1, min(strokes / 1.7, 1.5 * across / down))
        if area > 0.15 * across * down and across < 20 * down:
            is_shaped = strokes > 1.25  # a highlight is one solid spot
            letters.append((left, top, left + across, top + down, int(count), is_shaped))
    return np.array(letters, np.int64).reshape(-1, 6)


def _lines(letters: NDArray[np.int64]) -> Iterator[tuple[int, int, int, int]]:
    """Letters that stand on one base line, close together and of like height."""
    left, top, right, bottom, count, is_shaped = letters.T
    height = bottom - top
    for n in np.flatnonzero(is_shaped):
        in_line = (
            (np.abs(bottom - bottom[n]) <= max(1, 0.1 * height[n]))
            & (np.abs(np.log(height / height[n])) <= 0.45)  # small letters beside capitals
            & (np.maximum(left - right[n], left[n] - right) <= 3.5 * height[n])
        )
        if count[in_line].sum() >= FEWEST_LETTERS and (count * is_shaped)[in_line].sum() >= 3:
            yield (
                left[in_line].min(),
                top[in_line].min(),
                right[in_line].max(),
                bottom[in_line].max(),
            )
