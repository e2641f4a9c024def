"""Place the starts of the three segments, and say how else they could plausibly lie."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import Region
from ml.colonoscopy.hmm import STEPS, WithdrawalModel, path_labels
from ml.colonoscopy.time_points import time_points
from ml.colonoscopy.withdrawal import Withdrawal
from ml.runtime.manifest import ColonoscopyRules
from ml.segments import LEAST_USABLE_S
from ml.track import Track
from ml.windows import running_total

PLACEMENTS = 400
INDEPENDENT_VIEW_S = 2.0  # neighbouring frames repeat each other's evidence
LEAST_LIKELIHOOD = 0.01
SLIP_ODDS = 0.1  # that the scope has slipped into a neighbouring region for a moment
FLEXURES = [list(Region).index(region) - 1 for region in (Region.TRANSVERSE, Region.DESCENDING)]


@dataclass(frozen=True)
class Placements:
    """Each placement is four times: the start of each segment, then the end of the last."""

    best: NDArray[np.float64]
    plausible: NDArray[np.float64]  # one per row


def place_landmarks(track: Track, withdrawal: Withdrawal, rules: ColonoscopyRules) -> Placements:
    """The first visit to the cecum is the best start, since it leaves no frame unscored."""
    likelihood = np.maximum(track.region @ np.transpose(rules.emissions), LEAST_LIKELIHOOD)
    views = track.usable * track.span_s / INDEPENDENT_VIEW_S
    totals = running_total(np.log(likelihood) * views[:, np.newaxis])
    random = np.random.default_rng(0)  # the same track always gets the same result
    best, plausible = [], []
    for start_s in withdrawal.starts_s:
        edges_s = np.linspace(start_s, withdrawal.end_s, STEPS + 1)
        evidence = np.diff(totals[np.searchsorted(track.time_s, edges_s)], axis=0)
        model = WithdrawalModel(evidence)
        paths = model.sample(max(1, PLACEMENTS // len(withdrawal.starts_s)), random)
        best.append(_times_s(_refine(model.viterbi(), evidence)[np.newaxis], edges_s)[0])
        plausible.append(_times_s(paths, edges_s))
    drawn = np.concatenate(plausible)
    # Nobody passes a whole segment in seconds, however short the recording.
    unhurried = np.diff(drawn, axis=1).min(axis=1) > LEAST_USABLE_S
    return Placements(best[0], drawn[unhurried] if unhurried.mean() > 0.5 else drawn)


def _refine(path: NDArray[np.intp], evidence: NDArray[np.float64]) -> NDArray[np.intp]:
    """The path is strictly in order. Let strong evidence dissent from it, then regress."""
    distance = np.abs(np.arange(len(Region)) - path_labels(path)[:, np.newaxis])
    labels = (evidence + distance * np.log(SLIP_ODDS)).argmax(axis=1)
    refined = time_points(labels)
    return path if refined is None else refined


def _times_s(paths: NDArray[np.intp], edges_s: NDArray[np.float64]) -> NDArray[np.float64]:
    steps = np.pad(paths[:, FLEXURES], ((0, 0), (1, 1)), constant_values=(0, STEPS))
    return edges_s[steps]
