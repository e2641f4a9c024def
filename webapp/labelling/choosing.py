"""Which frames and patches are worth a clinician's time: those that the model is least sure of."""

from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import OUTSIDE, cecum_probability
from ml.track import Track
from ml.video import Mask, resize

FRAMES, CECUM_FRAMES, PATCHES = 6, 2, 4  # from each study, and from each frame
GRID = 6  # as in the shipped bundle's labels
LEAST_INSIDE = 0.9
APART_S = 3
SWALLOWED_BY_S, WHOLE_PASSAGE_S = 600, 3600

Box = tuple[int, int, int, int]


def within_body(track: Track) -> Mask:
    """A frame from outside may show a face. A capsule films the room before it is swallowed."""
    if track.site.size:
        return track.site[:, OUTSIDE] < 0.5
    return track.time_s >= (SWALLOWED_BY_S if track.duration_s > WHOLE_PASSAGE_S else 0)


def doubt(probabilities: NDArray) -> NDArray:
    """The entropy along the last axis, from 0 for certain to 1 for even odds."""
    bounded = np.clip(probabilities, 1e-9, 1)
    return -(bounded * np.log(bounded)).sum(axis=-1) / np.log(probabilities.shape[-1])


def two_way_doubt(probability: NDArray) -> NDArray:
    return doubt(np.stack([probability, 1 - probability], axis=-1))


def doubtful_frames(track: Track, shown: Mask) -> list[int]:
    """One from each stretch of the recording, since neighbours teach the same."""
    doubts = doubt(track.bbps) if track.bbps.size else two_way_doubt(track.visibility)
    rows = np.flatnonzero(track.usable & shown)
    return [int(part[doubts[part].argmax()]) for part in np.array_split(rows, FRAMES) if len(part)]


def cecum_candidates(track: Track, shown: Mask) -> list[int]:
    if not track.region.size:
        return []
    likelihood = cecum_probability(track.site, track.region)
    open_rows, chosen = track.usable & shown, list[int]()
    while open_rows.any() and len(chosen) < CECUM_FRAMES:
        chosen.append(row := int(np.where(open_rows, likelihood, -1).argmax()))
        open_rows = open_rows & (np.abs(track.time_s - track.time_s[row]) >= APART_S)
    return chosen


def doubtful_patches(content: NDArray, inside: Mask) -> list[tuple[float, Box]]:
    """`content` is the network's map of the picture that `inside` outlines."""
    height, width = inside.shape
    doubts = two_way_doubt(resize(content, height, width))
    rows, columns = (np.linspace(0, side, GRID + 1).round().astype(int) for side in inside.shape)
    patches = [
        (float(doubts[top:bottom, left:right].mean()), (left, top, right, bottom))
        for (top, bottom), (left, right) in product(
            pairwise(rows.tolist()), pairwise(columns.tolist())
        )
        if top < bottom and left < right and inside[top:bottom, left:right].mean() >= LEAST_INSIDE
    ]
    return sorted(patches, reverse=True)[:PATCHES]
