"""The visibility curve: its four bands, and where the capsule is stuck in a poor view."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.findings import ADEQUATE_SCORE, ScoreShares, Stretch
from ml.scoring.windows import moving_average, runs
from ml.track import Track, frame_scores

BAND_EDGES = (0.5, 0.75, 0.9)
STUCK_WINDOW_S = 20.0
SHORTEST_STUCK_S = 60.0
STUCK_CHANGE = 0.05  # mean change in visibility from one frame to the next


def bands(visibility: ArrayLike) -> NDArray[np.int64]:
    """CC-Clear: under 50% is 0, up to 75% is 1, up to 90% is 2, and over 90% is 3."""
    # Rounding keeps a single-precision 0.9 on the edge.
    share = np.round(np.asarray(visibility, np.float64), 6)
    low, middle, high = BAND_EDGES
    return (share >= low).astype(np.int64) + (share > middle) + (share > high)


def grades(bbps: NDArray[np.float32], visibility: ArrayLike) -> NDArray[np.int64]:
    """A frame's score: its BBPS, or for a capsule, which has none, its band."""
    return frame_scores(bbps) if bbps.size else bands(visibility)


def band_shares(visibility: ArrayLike) -> ScoreShares:
    counts = np.bincount(bands(visibility), minlength=4)
    worst, poor, fair, good = (counts / max(counts.sum(), 1)).tolist()
    return worst, poor, fair, good


def stuck_stretches(track: Track) -> list[Stretch]:
    """A minute or more in which the view is poor and hardly changes."""
    change = np.zeros(len(track))
    for camera in np.unique(track.recording):
        own = np.flatnonzero((track.recording == camera) & track.usable)
        change[own[1:]] = np.abs(np.diff(track.visibility[own]))
    level, motion = (
        moving_average(track.time_s, values, track.usable, STUCK_WINDOW_S)
        for values in (track.visibility, change)
    )
    stuck = (bands(level) < ADEQUATE_SCORE) & (motion < STUCK_CHANGE)
    return [
        Stretch(start_s=track.time_s[first], end_s=track.time_s[last] + track.span_s[last])
        for first, last in runs(stuck)
        if track.time_s[last] - track.time_s[first] >= SHORTEST_STUCK_S
    ]
