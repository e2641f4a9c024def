"""The dirtiest views in a stretch of a recording."""

from dataclasses import dataclass

import numpy as np

from ml.scoring.capsule.curve import grades
from ml.track import Track

APART_SHARE = 0.05  # of the stretch: neighbouring frames show the same thing


@dataclass(frozen=True)
class WorstFrame:
    row: int  # of the track
    recording: int
    time_s: float
    score: int
    visibility: float


def worst_frames(track: Track, start_s: float, end_s: float, count: int) -> list[WorstFrame]:
    """Usable frames only, worst first."""
    rows = np.flatnonzero(track.usable & (track.time_s >= start_s) & (track.time_s < end_s))
    time_s, visibility = track.time_s[rows], track.visibility[rows]
    scores = grades(track.bbps[rows], visibility)
    cleanliness = 2.0 * scores + visibility
    found: list[WorstFrame] = []
    while len(found) < count and np.isfinite(cleanliness).any():
        n = cleanliness.argmin()
        row, at_s = int(rows[n]), float(time_s[n])
        found.append(
            WorstFrame(row, int(track.recording[row]), at_s, int(scores[n]), float(visibility[n]))
        )
        cleanliness[np.abs(time_s - at_s) <= APART_SHARE * (end_s - start_s)] = np.inf
    return found
