"""Place the starts of the three segments, and say how else they could plausibly lie."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import Region
from ml.bundles.manifest import ColonoscopyRules
from ml.scoring.colonoscopy.hmm import STEPS, WithdrawalModel, path_labels
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.colonoscopy.time_points import time_points
from ml.scoring.segments import LEAST_USABLE_S
from ml.scoring.windows import running_total
from ml.track import Track

PLACEMENTS = 400
INDEPENDENT_VIEW_S = 2.0  # neighbouring frames repeat each other's evidence
LEAST_LIKELIHOOD = 0.01
SLIP_ODDS = 0.1  # that the scope has slipped into a neighbouring region for a moment
LATEST_TURN = 0.6  # the share of a sigmoidoscopy that its insertion may take
FLEXURES = [list(Region).index(region) - 1 for region in (Region.TRANSVERSE, Region.DESCENDING)]


@dataclass(frozen=True)
class Placements:
    """Each placement holds the start of each segment, then the end of the last."""

    best: NDArray[np.float64]
    plausible: NDArray[np.float64]  # one per row


def place_landmarks(
    track: Track,
    inspection: Inspection,
    starts_s: Sequence[float],
    end_s: float,
    rules: ColonoscopyRules,
) -> Placements:
    """The first visit to the cecum is the best start, since it leaves no frame unscored."""
    likelihood = np.maximum(track.region @ np.transpose(rules.emissions), LEAST_LIKELIHOOD)
    views = inspection.counted * inspection.progress_s / INDEPENDENT_VIEW_S
    totals = running_total(np.log(likelihood) * views[:, np.newaxis])
    random = np.random.default_rng(0)  # the same track always gets the same result
    best, plausible = [], []
    for start_s in starts_s:
        edges_s = _even_steps_s(track, inspection, start_s, end_s)
        evidence = np.diff(totals[np.searchsorted(track.time_s, edges_s)], axis=0)
        model = WithdrawalModel(evidence)
        paths = model.sample(PLACEMENTS // len(starts_s), random)
        best.append(_times_s(_refine(model.viterbi(), evidence)[np.newaxis], edges_s)[0])
        plausible.append(_times_s(paths, edges_s))
    drawn = np.concatenate(plausible)
    # Nobody passes a whole segment in seconds, however short the recording.
    seen_s = np.diff(running_total(views)[np.searchsorted(track.time_s, drawn)], axis=1)
    unhurried = seen_s.min(axis=1) * INDEPENDENT_VIEW_S > LEAST_USABLE_S
    return Placements(best[0], drawn[unhurried] if unhurried.mean() > 0.5 else drawn)


def place_turn(track: Track, inspection: Inspection, start_s: float, end_s: float) -> Placements:
    """Nothing shows where a sigmoidoscopy turns back, so all of it is the best guess."""
    edges_s = _even_steps_s(track, inspection, start_s, end_s)
    turns_s = edges_s[np.linspace(0, LATEST_TURN * STEPS, PLACEMENTS).astype(int)]
    plausible = np.column_stack([turns_s, np.full(PLACEMENTS, end_s)])
    return Placements(plausible[0], plausible)


def given_placements(edges_s: Sequence[float]) -> Placements:
    return Placements(np.array(edges_s), np.tile(edges_s, (PLACEMENTS, 1)))


def _even_steps_s(
    track: Track, inspection: Inspection, start_s: float, end_s: float
) -> NDArray[np.float64]:
    """Even in the scope's progress, so that a freeze or a polypectomy moves no flexure."""
    progress_s = (inspection.progress_s * track.between(start_s, end_s)).cumsum()
    rows = np.searchsorted(progress_s, np.linspace(0, progress_s[-1], STEPS + 1)[1:-1])
    return np.array([start_s, *track.time_s[rows].clip(start_s, end_s), end_s])


def _refine(path: NDArray[np.intp], evidence: NDArray[np.float64]) -> NDArray[np.intp]:
    """The path is strictly in order. Let strong evidence dissent from it, then regress."""
    distance = np.abs(np.arange(len(Region)) - path_labels(path)[:, np.newaxis])
    labels = (evidence + distance * np.log(SLIP_ODDS)).argmax(axis=1)
    refined = time_points(labels)
    return path if refined is None else refined


def _times_s(paths: NDArray[np.intp], edges_s: NDArray[np.float64]) -> NDArray[np.float64]:
    steps = np.pad(paths[:, FLEXURES], ((0, 0), (1, 1)), constant_values=(0, STEPS))
    return edges_s[steps]
