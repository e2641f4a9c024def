"""Statistics of counts, in numpy alone: the portal uses them without the `evaluate` extra."""

from functools import cache
from math import sqrt
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = Literal["quadratic"] | None


class Undefined(Exception):
    """These cases do not define the statistic."""


class AgreementLimits(NamedTuple):
    bias: float
    lower: float
    upper: float


@cache
def _z(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)


def wilson(share: float, n: int, level: float = 0.95) -> tuple[float, float]:
    if not n:
        raise Undefined("no cases")
    pull = _z(level) ** 2 / n
    middle = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share)


def control_limits(target: float, n: float, level: float = 0.95) -> tuple[float, float]:
    """A funnel's walls. A share lies outside them just when its Wilson interval misses `target`."""
    reach = _z(level) * sqrt(target * (1 - target) / n)
    return max(target - reach, 0.0), min(target + reach, 1.0)


def confusion(reference: Array, given: Array, rows: int, columns: int | None = None) -> Array:
    # Not scikit-learn's, which is square and too slow to call for every resample.
    columns = columns or rows
    cells = reference.astype(int) * columns + given
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def table_kappa(table: Array, weights: Weights = None) -> float:
    """Cohen's kappa of a square table of counts."""
    shares, credit, chance = _agreement(table, weights)
    return float(((shares * credit).sum() - chance) / (1 - chance))


def kappa_interval(table: Array, weights: Weights = None) -> tuple[float, float]:
    """95%, from the large-sample variance of Fleiss, Cohen and Everitt."""
    kappa = table_kappa(table, weights)
    shares, credit, chance = _agreement(table, weights)
    expected = np.add.outer(credit @ shares.sum(axis=0), shares.sum(axis=1) @ credit)
    spread = (shares * (credit - expected * (1 - kappa)) ** 2).sum()
    spread -= (kappa - chance * (1 - kappa)) ** 2
    if spread < 1e-12:
        raise Undefined("the cases do not vary in agreement")
    reach = _z(0.95) * sqrt(spread / table.sum()) / (1 - chance)
    return max(kappa - reach, -1.0), min(kappa + reach, 1.0)


def _agreement(table: Array, weights: Weights) -> tuple[Array, Array, float]:
    """Each cell's share and credit, and the agreement that chance would give."""
    if not (n := table.sum()):
        raise Undefined("no cases")
    if table.diagonal().max() == n:
        raise Undefined("both gave every case the same score")
    shares, credit = table / n, _credit(len(table), weights)
    return shares, credit, float(shares.sum(axis=1) @ credit @ shares.sum(axis=0))


@cache
def _credit(size: int, weights: Weights) -> Array:
    scores = np.linspace(0, 1, size)
    return 1 - np.subtract.outer(scores, scores) ** 2 if weights else np.eye(size)


def kappa(first: Array, second: Array, weights: Weights = None) -> float:
    """Cohen's kappa of whole-number scores. A score that nobody gave keeps its distance."""
    highest = max(first.max(), second.max())
    return table_kappa(confusion(first, second, int(highest) + 1), weights)


def quadratic_kappa(first: Array, second: Array) -> float:
    return kappa(first, second, "quadratic")


def icc(*raters: Array) -> float:
    """ICC(2,1) of Shrout and Fleiss: two-way random effects, absolute agreement, one rater."""
    scores = np.column_stack(raters).astype(float)
    n, k = scores.shape
    if n < 2:
        raise Undefined("needs two cases")
    cases = k * scores.mean(axis=1).var(ddof=1)
    judges = n * scores.mean(axis=0).var(ddof=1)
    error = (scores.var() * n * k - cases * (n - 1) - judges * (k - 1)) / ((n - 1) * (k - 1))
    spread = cases + (k - 1) * error + k * (judges - error) / n
    if spread < 1e-12:
        raise Undefined("the scores do not vary between cases")
    return float((cases - error) / spread)


def bland_altman(differences: Array) -> AgreementLimits:
    """The mean difference, and its 95% limits of agreement."""
    if len(differences) < 2:
        raise Undefined("needs two cases")
    bias, reach = float(differences.mean()), _z(0.95) * float(differences.std(ddof=1))
    return AgreementLimits(bias, bias - reach, bias + reach)
