"""EndoClean's Time Points Regression: from region labels over time to five boundaries."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import Region
from ml.scoring.windows import running_total

BALANCE = 0.8  # the paper's omega


def time_points(labels: NDArray[np.intp]) -> NDArray[np.intp] | None:
    """The first index of each region after the cecum; None if the regions are not all in order."""
    groups = [np.flatnonzero(labels == region) for region in range(len(Region))]
    if not all(len(group) for group in groups):
        return None
    anchors = [_anchor(group) for group in groups]
    if (np.diff(anchors) <= 0).any():
        return None
    return np.array(
        [
            first + _best_split(labels[first : last + 1], region)
            for region, (first, last) in enumerate(pairwise(anchors))
        ]
    )


def _anchor(indices: NDArray[np.intp]) -> int:
    typical = np.abs(indices - indices.mean()) <= 2 * indices.std()
    return int(np.median(indices[typical]))


def _best_split(labels: NDArray[np.intp], region: int) -> int:
    before = np.arange(1, len(labels))
    left_correct = running_total(labels == region)[before]
    right_correct = (labels == region + 1).sum() - running_total(labels == region + 1)[before]
    left, right = left_correct / before, right_correct / (len(labels) - before)
    imbalance = np.abs(left_correct - right_correct) / len(labels)
    return int(before[(left + right - np.abs(left - right) - BALANCE * imbalance).argmax()])
