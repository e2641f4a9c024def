"""Find a second picture that touches or overlaps the endoscope's, by the seam between them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

SEAM_STEP = 5  # in brightness, from one side to the other
SHORTEST_SEAM = 0.1  # of the frame's shorter side
SMALLEST_INSET, SMALLEST_MAIN_PICTURE = 0.015, 0.4  # of what is lit


def find_insets(frames: Sequence[NDArray[np.uint8]], lit: Mask, reddish: Mask) -> Mask:
    """For frames that move. Mucosa never keeps a straight edge in one place."""
    # Every second pixel will do, and is four times quicker.
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)[::2, ::2] for frame in frames]
    seams = _upright_seams(greys) | _upright_seams([grey.T for grey in greys]).T
    parted = lit[::2, ::2] & ~seams
    _, labels = cv2.connectedComponents(parted.astype(np.uint8), connectivity=4)
    shares = np.bincount(labels[parted], minlength=1) / max(parted.sum(), 1)
    main = np.bincount(labels[parted], 0.2 + reddish[::2, ::2][parted], minlength=1).argmax()
    is_inset = (shares > SMALLEST_INSET) & (shares[main] > SMALLEST_MAIN_PICTURE)
    is_inset[main] = False
    insets = cv2.dilate(is_inset[labels].astype(np.uint8), np.ones((11, 11), np.uint8))
    return insets.repeat(2, 0).repeat(2, 1)[: lit.shape[0], : lit.shape[1]].astype(bool)


def _upright_seams(greys: Sequence[NDArray]) -> Mask:
    """Where the step to the next pixel is often far greater than those on either side."""
    seen = np.zeros(greys[0].shape, np.float32)
    for grey in greys:
        step = np.abs(grey[:, 2:].astype(np.int16) - grey[:, :-2])
        beside = np.maximum(step[:, :-6], step[:, 6:])
        seen[:, 4:-4] += step[:, 3:-3] > 2 * beside + SEAM_STEP
    length = int(min(seen.shape) * SHORTEST_SEAM) | 1
    often = (cv2.blur(seen, (1, length)) > 0.4 * len(greys)).astype(np.uint8)
    straight = cv2.morphologyEx(often, cv2.MORPH_OPEN, np.ones((length, 1)))
    return cv2.dilate(straight, np.ones((2 * length + 1, 3))).astype(bool)  # so that corners close
