"""Tracks that no video lies behind."""

import numpy as np
from numpy.typing import ArrayLike

from ml.track import Track


def track_of(
    visibility: ArrayLike,
    scores: ArrayLike | None = None,
    usable: ArrayLike = True,
    step_s: float = 0.2,
) -> Track:
    """Without BBPS scores it is a capsule's."""
    count = np.size(visibility)
    none = np.zeros((count, 0), np.float32)
    in_the_colon = np.tile(np.array([0, 0, 1], np.float32), (count, 1))
    return Track(
        time_s=np.arange(count, dtype=np.float64) * step_s,
        span_s=np.full(count, step_s, np.float32),
        recording=np.zeros(count, np.int32),
        frame_number=np.arange(1, count + 1, dtype=np.int32),
        usable=np.broadcast_to(usable, count),
        visibility=np.asarray(visibility, np.float32),
        bbps=none if scores is None else np.eye(4, dtype=np.float32)[np.asarray(scores)],
        site=none if scores is None else in_the_colon,
        region=none if scores is None else np.full((count, 6), 1 / 6, np.float32),
    )
