"""Bring a teacher's mask into line with what the labels say of the frame."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ml.training.examples import Floats

# The least and most of a patch that may be hidden, by its label.
COVER = {"clean": (0.0, 0.08), "partial": (0.12, 0.45), "dirty": (0.65, 1.0)}
SHARE_TOLERANCE = 1.3
FIRMNESS = 2.0  # scales the logits, which sharpens the edges
ROUNDS = 25
FURTHEST_SHIFT = 3.0


def agreeing_mask(
    logits: Floats, inside: NDArray, numbers: NDArray, limits: NDArray, share: float | None
) -> Floats:
    """The teacher keeps its say on where the edges run, and the labels decide how much is hidden.

    `numbers` maps each pixel to its patch, or to 0. `limits` has the cover allowed in each.
    """
    numbers = numbers.astype(np.intp)
    limits = limits.copy()
    limits[0] = 0, 1
    if share is not None and not numbers.any():
        limits[0] = share / SHARE_TOLERANCE - 0.01, share * SHARE_TOLERANCE
    areas = np.bincount(numbers.ravel(), inside.ravel(), len(limits))
    shifts = np.zeros(len(limits))
    for _ in range(ROUNDS):
        mask = expit(FIRMNESS * (logits + cv2.GaussianBlur(shifts[numbers], (0, 0), 2.5)))
        covers = np.bincount(numbers.ravel(), (mask * inside).ravel(), len(limits)) / (areas + 1e-6)
        wanted = np.where(areas > 20, covers.clip(*limits.T), covers)
        shifts = (shifts + 2 * (wanted**0.5 - covers**0.5)).clip(-FURTHEST_SHIFT, FURTHEST_SHIFT)
    return mask.astype(np.float32)
