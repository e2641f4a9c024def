"""EndoClean's rule from the scores of views to a segment's BBPS."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ml.bundles.manifest import ColonoscopyRules
from ml.findings import ADEQUATE_SCORE

BORDERLINE_MARGIN = 0.25  # of each threshold


@dataclass(frozen=True)
class Ruling:
    score: int
    reason: str


def rule_scores(counts: NDArray, zero_share: float, one_share: float) -> NDArray[np.int64]:
    """The last axis of `counts` holds how much was seen at each score, 0 first."""
    seen = np.maximum(counts.sum(axis=-1), 1e-9)
    rounded = (counts @ np.arange(4) / seen + 0.5).astype(np.int64)
    too_many = [counts[..., 0] / seen > zero_share, counts[..., 1] / seen > one_share]
    return np.select(too_many, [0, 1], rounded)


def apply_rule(counts: NDArray, zero_share: float, one_share: float, unit: str = "views") -> Ruling:
    score = int(rule_scores(counts, zero_share, one_share))
    shares, limits = counts / counts.sum(), (zero_share, one_share)
    if score < len(limits) and shares[score] > limits[score]:
        share, limit = shares[score], limits[score]
        return Ruling(score, f"{share:.0%} of the {unit} score {score}; the limit is {limit:.0%}.")
    return Ruling(score, f"The {unit} score {shares @ np.arange(4):.2f} on average.")


def is_borderline(counts: NDArray, rules: ColonoscopyRules) -> bool:
    """Whether slightly different thresholds would put the segment on the other side of 2."""
    strict, lenient = (
        apply_rule(counts, rules.zero_share * scale, rules.one_share * scale).score
        for scale in (1 - BORDERLINE_MARGIN, 1 + BORDERLINE_MARGIN)
    )
    return strict < ADEQUATE_SCORE <= lenient
