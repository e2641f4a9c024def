"""Refit the two limits of the BBPS segment rule to raters' scores of whole colonoscopies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

from ml.bundles.manifest import ColonoscopyRules
from ml.datasets.ratings import Rated
from ml.errors import InputError, LabelError
from ml.evaluation.consensus import consensus
from ml.evaluation.predictions import Examine
from ml.findings import ADEQUATE_SCORE, Procedure, ScoreShares
from ml.scoring.colonoscopy.segment_rule import apply_rule
from ml.training.amendment import Amendment

ShareLimits = tuple[float, float]  # the shares of frames at 0 and at 1 that a segment may have
CANDIDATES: list[ShareLimits] = list(product(np.arange(2, 41, 2) / 100, np.arange(4, 61, 2) / 100))
MISS_COST = 3  # of calling a dirty segment clean, against 1 for the reverse
GRADE_COST = 0.1
FEWEST_OF_EACH = 10
FOLDS = 5


@dataclass(frozen=True)
class RatedSegment:
    patient: str
    shares: ScoreShares
    score: int  # the raters' consensus


@dataclass(frozen=True)
class Refit:
    rules: ColonoscopyRules
    before: list[int]  # each segment's score by the former limits
    after: list[int]  # and by limits fitted without its patient


def thresholds_amendment(
    rated: Sequence[Rated], examine: Examine, rules: ColonoscopyRules
) -> Amendment:
    segments = read_segments(rated, examine)
    result = refit(segments, rules)
    text = (
        f"A segment scores 0 above {result.rules.zero_share:.0%} of frames at 0, and 1 above "
        f"{result.rules.one_share:.0%} at 1. The refitted row is for patients left out of the fit."
    )
    table = comparison(segments, result)
    return Amendment(
        "thresholds", {"colonoscopy": result.rules}, "Segment rule", text, table, rated
    )


def read_segments(rated: Sequence[Rated], examine: Examine) -> list[RatedSegment]:
    """The segments that both the raters and the bundle scored."""
    if other := next((item for item in rated if item.procedure is Procedure.CAPSULE), None):
        raise LabelError(f"{other.path.name} is not a colonoscopy")
    segments = []
    for item in tqdm(rated, "Analysing recordings", leave=False, disable=None):
        agreed = consensus(item.scores.values(), "median")
        try:
            findings = examine(item.path, item.procedure, item.landmarks_s)
        except InputError as error:
            raise LabelError(f"{item.path.name}: {error}") from error
        segments += [
            RatedSegment(item.group, found.shares, agreed[name])
            for name, found in (findings.segments or {}).items()
            if name in agreed and found.score is not None and found.shares
        ]
    return segments


def refit(segments: Sequence[RatedSegment], rules: ColonoscopyRules) -> Refit:
    rated = np.array([segment.score for segment in segments])
    patients = [segment.patient for segment in segments]
    dirty = rated < ADEQUATE_SCORE
    if min(dirty.sum(), (~dirty).sum()) < FEWEST_OF_EACH or len(set(patients)) < FOLDS:
        raise LabelError(
            f"refitting needs {FEWEST_OF_EACH} scored segments below {ADEQUATE_SCORE} and as many "
            f"others, from {FOLDS} patients or more; there are {dirty.sum()} and {(~dirty).sum()}"
        )
    former = (rules.zero_share, rules.one_share)
    # Among equally good limits, the first wins: those nearest to the former ones.
    candidates = sorted([former, *CANDIDATES], key=lambda c: np.abs(np.subtract(c, former)).sum())
    scores = np.array(
        [[apply_rule(np.array(s.shares), *limits).score for s in segments] for limits in candidates]
    )
    costs = _costs(scores, rated)
    after = np.zeros(len(segments), int)
    for fitted, left_out in GroupKFold(FOLDS).split(rated, groups=patients):
        after[left_out] = scores[costs[:, fitted].sum(axis=1).argmin(), left_out]
    zero_share, one_share = map(float, candidates[costs.sum(axis=1).argmin()])
    changed = rules.model_copy(update={"zero_share": zero_share, "one_share": one_share})
    return Refit(changed, scores[0].tolist(), after.tolist())


def _costs(scores: NDArray, rated: NDArray) -> NDArray[np.float64]:
    called_dirty, dirty = scores < ADEQUATE_SCORE, rated < ADEQUATE_SCORE
    wrong_side = np.where(dirty, MISS_COST, 1) * (called_dirty != dirty)
    return wrong_side + GRADE_COST * np.abs(scores - rated)


def comparison(segments: Sequence[RatedSegment], result: Refit) -> list[list[str]]:
    """A table, its heading first."""
    rated = np.array([segment.score for segment in segments])
    dirty = rated < ADEQUATE_SCORE
    table = [["limits", "same score", "dirty called clean", "clean called dirty"]]
    for name, scores in (("former", result.before), ("refitted", result.after)):
        called_dirty = np.array(scores) < ADEQUATE_SCORE
        cases = (np.equal(scores, rated), ~called_dirty[dirty], called_dirty[~dirty])
        table.append([name, *(f"{flags.sum()} of {len(flags)}" for flags in cases)])
    return table
