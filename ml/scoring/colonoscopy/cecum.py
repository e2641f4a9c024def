"""Recognise the cecum, or say where it most likely is.

Many folds look like the cecum, and a procedure passes hundreds. So each place is one piece of
evidence, however long it is held, and no single place is enough.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import cecum_probability
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.windows import running_total
from ml.track import Track

# Whatever the bundle says: at a hospital that it never saw, look-alikes come in runs near 0.9.
LOWEST_THRESHOLD = 0.9
FULL_LOOK_S = 2.0
STRONGEST = (-1.5, 2.0)  # the log odds that one place can give, against and for
RECOGNISED = 3.5
CANDIDATE_STRONGEST = (-1.5, 8.0)
CANDIDATE_THRESHOLDS = (0.005, 0.5)
SAME_VISIT_S = 20.0
CANDIDATES = 3


@dataclass(frozen=True)
class Visit:
    start_s: float
    evidence: float


def recognised_visits_s(
    track: Track, inspection: Inspection, threshold: float, end_s: float
) -> list[float]:
    """When each visit to the cecum starts, in order."""
    evidence = _evidence(track, inspection, max(threshold, LOWEST_THRESHOLD), STRONGEST)
    visits = _strongest_visits(track, evidence * (track.time_s < end_s))
    return sorted(visit.start_s for visit in visits if visit.evidence >= RECOGNISED)


def candidates_s(track: Track, inspection: Inspection, end_s: float) -> list[float]:
    """The likeliest first."""
    usual = np.median(cecum_probability(track.site, track.region)[inspection.counted])
    threshold = float(np.clip(3 * usual, *CANDIDATE_THRESHOLDS))
    evidence = _evidence(track, inspection, threshold, CANDIDATE_STRONGEST)
    visits = _strongest_visits(track, evidence * (track.time_s < end_s))
    return [round(visit.start_s, 3) for visit in visits]


def false_alarm_rate(procedures: NDArray, threshold: float) -> float:
    """Each row holds the probability of the cecum at each place of a procedure without one."""
    totals = running_total(_log_odds(procedures.T, threshold).clip(*STRONGEST))
    return float(((totals - np.minimum.accumulate(totals)).max(axis=0) >= RECOGNISED).mean())


def _log_odds(cecum: NDArray, threshold: float) -> NDArray[np.float64]:
    cecum = cecum.astype(np.float64).clip(1e-6, 1 - 1e-6)
    return np.log(cecum / (1 - cecum) * (1 - threshold + 1e-6) / threshold)


def _evidence(
    track: Track, inspection: Inspection, threshold: float, strongest: tuple[float, float]
) -> NDArray[np.float64]:
    """Each frame's share of its place's log odds. Time without a usable frame counts against."""
    odds = _log_odds(cecum_probability(track.site, track.region), threshold).clip(*strongest)
    seen_s = inspection.live_s * inspection.counted
    place_s = np.bincount(inspection.place, seen_s)[inspection.place]
    unseen_s = inspection.progress_s * ~inspection.counted
    return odds * seen_s / np.maximum(place_s, FULL_LOOK_S) - unseen_s / SAME_VISIT_S


def _strongest_visits(track: Track, evidence: NDArray[np.float64]) -> list[Visit]:
    """The stretches with the greatest sums, each well apart from the others."""
    visits: list[Visit] = []
    evidence = evidence.copy()
    while len(visits) < CANDIDATES and evidence.max() > 0:
        totals = running_total(evidence)
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        first = end - 1 - int(totals[:end][::-1].argmin())
        start_s = float(track.time_s[first])
        visits.append(Visit(start_s, float(totals[end] - totals[first])))
        evidence[track.between(start_s - SAME_VISIT_S, track.time_s[end - 1] + SAME_VISIT_S)] = -1
    return visits
