"""EndoClean's rule from frame scores to a segment's BBPS."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE
from ml.runtime.manifest import ColonoscopyRules

BORDERLINE_MARGIN = 0.25  # of each threshold


@dataclass(frozen=True)
class Ruling:
    score: int
    reason: str


def apply_rule(counts: NDArray, zero_share: float, one_share: float) -> Ruling:
    """`counts` holds the number of frames at each score, 0 first."""
    zeros, ones = counts[:2] / counts.sum()
    if zeros > zero_share:
        return Ruling(0, f"{zeros:.0%} of usable frames score 0; the limit is {zero_share:.0%}.")
    if ones > one_share:
        return Ruling(1, f"{ones:.0%} of usable frames score 1; the limit is {one_share:.0%}.")
    mean = counts @ np.arange(4) / counts.sum()
    return Ruling(int(mean + 0.5), f"Usable frames score {mean:.2f} on average.")


def is_borderline(counts: NDArray, rules: ColonoscopyRules) -> bool:
    """Whether slightly different thresholds would put the segment on the other side of 2."""
    strict, lenient = (
        apply_rule(counts, rules.zero_share * scale, rules.one_share * scale).score
        for scale in (1 - BORDERLINE_MARGIN, 1 + BORDERLINE_MARGIN)
    )
    return strict < ADEQUATE_SCORE <= lenient
