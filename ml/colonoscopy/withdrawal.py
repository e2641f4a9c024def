"""Find the part of a recording that is scored: from the cecum until the scope leaves the colon."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import LOWER_GI, UPPER_GI, cecum_probability
from ml.runtime.manifest import ColonoscopyRules
from ml.track import Track
from ml.windows import centred_sum, moving_average, runs

CECUM_WINDOW_S = 12.0
LEAST_CECUM_VIEW_S = 6.5
PLAINLY_NOT_RATIO = 30
SITE_WINDOW_S = 10.0
SAME_VISIT_S = 30.0


@dataclass(frozen=True)
class Withdrawal:
    starts_s: list[float]  # each visit to the cecum; without one, the first view of the colon
    end_s: float
    cecum_recognised: bool


def upper_gi_share(track: Track) -> float:
    sites = track.site[track.usable]
    return float((sites[:, UPPER_GI] > sites[:, LOWER_GI]).mean()) if len(sites) else 0


def find_withdrawal(track: Track, rules: ColonoscopyRules) -> Withdrawal | None:
    """None when no stretch of the recording shows the colon."""
    colon = np.flatnonzero(_in_colon(track))
    if not len(colon):
        return None
    # Only the ends are trimmed: a doubtful stretch in between may be stool, and is scored.
    end_s = float(track.time_s[colon[-1]] + track.span_s[colon[-1]])
    visits_s = [start_s for start_s in _cecum_visits_s(track, rules) if start_s < end_s]
    return Withdrawal(visits_s or [float(track.time_s[colon[0]])], end_s, bool(visits_s))


def _in_colon(track: Track) -> NDArray[np.bool_]:
    """Blurred frames count too: they are colon that was not seen."""
    lower = track.site[:, LOWER_GI]
    around = moving_average(track.time_s, lower, np.ones(len(track), bool), SITE_WINDOW_S)
    return (around > 0.5) & (lower > 0.5)


def _cecum_visits_s(track: Track, rules: ColonoscopyRules) -> list[float]:
    """One frame proves nothing, since many folds look like the cecum. The view must last."""
    cecum = cecum_probability(track.site, track.region)
    # A geometric mean, so that frames which plainly show something else count against it.
    logs = np.log(cecum.clip(rules.cecum_probability / PLAINLY_NOT_RATIO))
    typical = np.exp(moving_average(track.time_s, logs, track.usable, CECUM_WINDOW_S))
    shows = track.usable & (cecum > rules.cecum_probability)
    shown_s = centred_sum(track.time_s, track.span_s * shows, CECUM_WINDOW_S)
    held = (typical > rules.cecum_probability) & (shown_s > LEAST_CECUM_VIEW_S)
    visits_s, previous_s = [], -np.inf
    for first, last in runs(held):
        if track.time_s[first] - previous_s > SAME_VISIT_S:
            window = np.searchsorted(track.time_s, track.time_s[first] - CECUM_WINDOW_S / 2)
            visits_s.append(float(track.time_s[window + shows[window:].argmax()]))
        previous_s = track.time_s[last]
    return visits_s
