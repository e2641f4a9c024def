"""A hidden Markov model of the withdrawal, with explicit durations.

The states are the six regions, in order. Time is cut into steps of equal length, and a path is
the five steps at which one region gives way to the next. Constant transition rates would hand
nearly every step to one state; here the chance to move on depends on the time left.
"""

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import Region
from ml.scoring.colonoscopy.durations import PRIOR
from ml.scoring.windows import running_total

STEPS = 200
Steps = NDArray[np.intp]


class WithdrawalModel:
    def __init__(self, log_evidence: NDArray[np.float64], prior: NDArray = PRIOR) -> None:
        """`log_evidence` has a row per step and a column per region."""
        totals = running_total(log_evidence)
        start, end = np.ogrid[: len(log_evidence), : len(log_evidence)]
        possible = end > start
        taken, left = np.maximum(end - start, 1), len(log_evidence) - end
        logit = np.log(taken / left)
        # stays[r][a, b]: the log weight of being in region r from step a up to step b.
        self._stays = [
            np.where(
                possible,
                totals[end, r] - totals[start, r] - ((logit - mean) / deviation) ** 2 / 2,
                -np.inf,
            )
            for r, (mean, deviation) in enumerate(prior)
        ]
        self._last_stay = totals[-1, -1] - totals[:-1, -1]
        # Steps are not evenly spaced in logits. Sampling must allow for that; Viterbi leaves
        # it out, so that without evidence it gives each share's median.
        self._log_step_width = np.log(1 / taken + 1 / left)

    def viterbi(self) -> Steps:
        best, choices = self._last_stay, []
        for stay in reversed(self._stays):
            choices.append((stay + best).argmax(axis=1))
            best = (stay + best).max(axis=1)
        path = [0]
        for choice in reversed(choices):
            path.append(choice[path[-1]])
        return np.array(path[1:])

    def sample(self, count: int, random: np.random.Generator) -> Steps:
        """Draw paths from the posterior, one per row."""
        future, moves = self._last_stay, []
        for stay in reversed(self._stays):
            moves.append(stay + self._log_step_width + future)
            future = np.logaddexp.reduce(moves[-1], axis=1)
        paths = [np.zeros(count, np.intp)]
        for move in reversed(moves):
            weights = move[paths[-1]]
            paths.append((weights + random.gumbel(size=weights.shape)).argmax(axis=1))
        return np.stack(paths[1:], axis=1)


def path_labels(path: Steps, steps: int = STEPS) -> Steps:
    assert len(path) == len(Region) - 1
    return np.searchsorted(path, np.arange(steps), side="right")
