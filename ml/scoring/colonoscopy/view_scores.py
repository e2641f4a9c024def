"""Draw plausible scores for a row of views, from the network's probabilities.

Stool comes in stretches, so a hidden Markov model gives each view a level: how common dirty views
are around it. One doubtful view among clean ones is then most likely clean, and among dirty ones
dirty. The network's errors come in stretches too, so each draw first shifts neighbours alike.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE
from ml.scoring.colonoscopy.views import View
from ml.track import frame_scores

DIRTY_RATES = np.array([0.01, 0.4, 0.93])  # in a clean, a patchy and a dirty stretch
FIRST_LEVEL = np.array([0.8, 0.05, 0.15])
NEXT_LEVEL = np.array([[0.999, 0.0003, 0.0007], [0.03, 0.95, 0.02], [0.04, 0.01, 0.95]])
# These two turn the network's log odds into evidence, and were chosen on validation scripts.
CALIBRATED_AT = 0.3  # the probability that speaks for neither side
SHARPNESS = 1.5
STRONGEST_LOG_ODDS = 6.0
FULL_LOOK_S = 2.0  # a shorter view shares its evidence with its neighbours
ERROR_LOG_ODDS = 0.7  # standard deviation
ERROR_CORRELATION = 0.8  # from one view to the next
CERTAIN_LOG_ODDS = 30.0
PLAIN_EVERY = 9  # over a tenth of the draws, so no verdict overrules the network's own reading


def draw_scores(views: Sequence[View], draws: int) -> NDArray[np.int8]:
    """A row for each draw, and a column for each view."""
    random = np.random.default_rng(0)  # the same track always gets the same result
    probabilities = _probabilities(views) + 1e-9
    ratios = np.exp(_log_ratios(views, probabilities, draws, random))
    rates = DIRTY_RATES[_draw_levels(ratios, random)]
    dirty = random.random(ratios.shape) < rates * ratios / (rates * ratios + 1 - rates)
    higher = probabilities[:, 1::2] / (probabilities[:, 0::2] + probabilities[:, 1::2])
    is_higher = random.random(ratios.shape) < np.where(dirty, higher[:, :1], higher[:, 1:])
    drawn = (ADEQUATE_SCORE * ~dirty + is_higher).T.astype(np.int8)
    drawn[::PLAIN_EVERY] = plain_scores(views)
    return drawn


def plain_scores(views: Sequence[View]) -> NDArray[np.int8]:
    """The network's own reading, view by view."""
    return frame_scores(_probabilities(views)).astype(np.int8)


def _probabilities(views: Sequence[View]) -> NDArray:
    return np.array([view.probabilities for view in views]).reshape(-1, 4)


def _log_ratios(
    views: Sequence[View], probabilities: NDArray, draws: int, random: np.random.Generator
) -> NDArray[np.float64]:
    """How much each view speaks for dirty against clean. A row for each view."""
    dirty, clean = probabilities.reshape(-1, 2, 2).sum(axis=2).T
    odds = np.log(dirty / clean).clip(-STRONGEST_LOG_ODDS, STRONGEST_LOG_ODDS)
    odds = SHARPNESS * (odds - np.log(CALIBRATED_AT / (1 - CALIBRATED_AT)))
    errors = random.normal(0, ERROR_LOG_ODDS, (len(views), draws))
    for n in range(1, len(views)):
        errors[n] = (
            ERROR_CORRELATION * errors[n - 1] + (1 - ERROR_CORRELATION**2) ** 0.5 * errors[n]
        )
    looks = np.array([0 if v.blind else min(max(v.live_s / FULL_LOOK_S, 0.1), 1) for v in views])
    ratios = looks[:, np.newaxis] * (odds[:, np.newaxis] + errors)
    certain = np.array([view.certain for view in views], bool)
    ratios[certain] = CERTAIN_LOG_ODDS * np.sign(dirty - clean)[certain, np.newaxis]
    return ratios


def _draw_levels(ratios: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.intp]:
    """Filter forwards, then sample backwards."""
    beliefs = ratios[..., np.newaxis] * DIRTY_RATES + 1 - DIRTY_RATES
    expected = FIRST_LEVEL
    for belief in beliefs:
        belief *= expected
        belief /= belief.sum(axis=1, keepdims=True)
        expected = belief @ NEXT_LEVEL
    levels, chances = np.zeros(ratios.shape, np.intp), random.random(ratios.shape)
    onward = np.ones(len(DIRTY_RATES))
    for n in reversed(range(len(ratios))):
        bounds = (beliefs[n] * onward).cumsum(axis=1)
        levels[n] = (bounds < chances[n, :, np.newaxis] * bounds[:, -1:]).sum(axis=1)
        onward = NEXT_LEVEL.T[levels[n]]
    return levels
