"""One set of scores from several raters, and the verdict that scores imply."""

import statistics
from collections.abc import Iterable
from typing import Literal

from ml.datasets.ratings import SCORE, SEGMENTS, TOTAL, Scores
from ml.findings import ADEQUATE_SCORE

Method = Literal["median", "mean"]
ADEQUACY = "adequacy"  # 1 for adequate, 0 for inadequate
ADEQUATE_TOTAL = ADEQUATE_SCORE * len(SEGMENTS)
_SURELY_ADEQUATE_TOTAL = 8  # 7 may be 3 + 3 + 1


def consensus(raters: Iterable[Scores], method: Method) -> Scores:
    """A median between two scores is the dirtier one. A mean's halves round up."""
    panel = list(raters)
    agreed: Scores = {}
    for part in (SCORE, *SEGMENTS, TOTAL):
        if given := [scores[part] for scores in panel if part in scores]:
            rounded_mean = int(statistics.fmean(given) + 0.5)
            agreed[part] = statistics.median_low(given) if method == "median" else rounded_mean
    if all(segment in agreed for segment in SEGMENTS):
        agreed[TOTAL] = sum(agreed[segment] for segment in SEGMENTS)
    return with_adequacy(agreed)


def with_adequacy(scores: Scores) -> Scores:
    """Adds the verdict, if the scores settle it."""
    segments = [scores[segment] for segment in SEGMENTS if segment in scores]
    total = scores.get(TOTAL)
    if min(segments, default=3) < ADEQUATE_SCORE or (total is not None and total < ADEQUATE_TOTAL):
        return {**scores, ADEQUACY: 0}
    if len(segments) == len(SEGMENTS) or (total or 0) >= _SURELY_ADEQUATE_TOTAL:
        return {**scores, ADEQUACY: 1}
    if SCORE in scores:
        return {**scores, ADEQUACY: int(scores[SCORE] >= ADEQUATE_SCORE)}
    return scores
