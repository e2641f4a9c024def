"""What each frame adds to the inspection of the colon. Time is not mucosa."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import LOWER_GI, UPPER_GI
from ml.findings import Mark
from ml.scoring.windows import moving_average, sum_since
from ml.track import DOWN, LIKENESS, MATCH, RIGHT, STILL, UNRELATED, ZOOM, Track

FREEZE_S = 2.0  # a picture that stands still for longer is frozen
SAME_DETAIL, SAME_PICTURE = 0.4, 0.7  # correlations with the frame before
NEW_PLACE_DRIFT = 1 / 3  # of the picture's width
ZOOM_AS_DRIFT = 0.5  # so twice the size is a new place
SHORTEST_PLACE_S = 0.9
LONGEST_LOOK_S = 10.0  # after that, lingering brings the scope no nearer to the rectum
FILLED_VISIBILITY = 0.4
UPPER_GI_WINDOW_S = 20.0

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Inspection:
    """One row for each of the track's."""

    place: NDArray[np.int64]  # rises whenever the scope may have moved on
    frozen: Flags
    marked: Flags
    counted: Flags  # a usable picture of the colon, outside therapy and marked stretches
    filled: Flags  # by stool, which gives little to track
    live_s: NDArray[np.float64]  # the frame's share of the inspection time
    progress_s: NDArray[np.float64]  # the same, without lingering


def inspect(track: Track, marks: Sequence[Mark] = ()) -> Inspection:
    moves = np.tile(UNRELATED, (len(track), 1)) if track.motion is None else track.motion
    dirty = track.usable & (track.dirtiness > 0.5)
    frozen = sum_since(track.span_s, moves[:, STILL] == 0) > FREEZE_S + 1e-3
    marked = track.within(marks)
    # Stool hides the anatomy, so a dirty picture is never put down to the stomach.
    left_out = marked | (_in_upper_gi(track) & ~dirty)
    if track.therapy is not None:
        left_out |= track.therapy > 0.5
    counted = track.usable & ~left_out
    filled = counted & dirty & (track.visibility < FILLED_VISIBILITY)
    starts = _place_starts(track.time_s, moves, dirty)
    live_s = np.where(frozen | left_out, 0.0, track.span_s.astype(np.float64))
    lingering = sum_since(live_s, starts) > LONGEST_LOOK_S
    progress_s = np.where(lingering & ~filled, 0.0, live_s)
    return Inspection(starts.cumsum(), frozen, marked, counted, filled, live_s, progress_s)


def _in_upper_gi(track: Track) -> Flags:
    """A moment that looks like the stomach, amid colon, is misread."""
    upper = track.site[:, UPPER_GI] > track.site[:, LOWER_GI]
    around = moving_average(track.time_s, upper, np.ones(len(track), bool), UPPER_GI_WINDOW_S)
    return upper & (around > 0.5)


def _place_starts(time_s: NDArray[np.float64], moves: NDArray[np.float32], dirty: Flags) -> Flags:
    """Joining dirty frames makes a colon look cleaner, so their fine detail must match too."""
    both_clean = ~dirty & ~np.roll(dirty, 1)
    tracked = (moves[:, LIKENESS] > SAME_PICTURE) & (both_clean | (moves[:, MATCH] > SAME_DETAIL))
    steps = moves[:, [RIGHT, DOWN, ZOOM]] * (1, 1, ZOOM_AS_DRIFT)
    path = np.cumsum(steps, axis=0).tolist()
    starts, origin, since_s = np.zeros(len(time_s), bool), path[0], -np.inf
    for row, (now_s, here, follows) in enumerate(zip(time_s.tolist(), path, tracked, strict=True)):
        moved_on = not follows or math.dist(origin, here) > NEW_PLACE_DRIFT
        if row == 0 or (moved_on and now_s - since_s >= SHORTEST_PLACE_S):
            starts[row], origin, since_s = True, here, now_s
    return starts
