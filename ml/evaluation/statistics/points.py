"""Point statistics. Each raises `Undefined`, with the reason, where it has no value."""

import numpy as np
from sklearn.metrics import roc_auc_score
from statsmodels.stats import contingency_tables

from ml.evaluation.statistics.counts import Array, Undefined, bland_altman, confusion

CALIBRATION_BINS = 10


def pearson(first: Array, second: Array) -> float:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        raise Undefined("one side gave every case the same score")
    return float(np.corrcoef(first, second)[0, 1])


def mae(differences: Array) -> float:
    return float(np.abs(differences).mean())


def rmse(differences: Array) -> float:
    return float(np.sqrt(np.square(differences).mean()))


def bias(differences: Array) -> float:
    return float(differences.mean())


def lower_limit(differences: Array) -> float:
    return bland_altman(differences).lower


def upper_limit(differences: Array) -> float:
    return bland_altman(differences).upper


def needs_both_classes(positive: Array) -> None:
    if positive.all() or not positive.any():
        raise Undefined("the reference has only one class")


def auc(positive: Array, evidence: Array) -> float:
    needs_both_classes(positive)
    return float(roc_auc_score(positive, evidence))


def auc_of_ranks(positive: Array, ranks: Array) -> float:
    """`auc` without its sort, for resampling. `ranks` are whole numbers in evidence order."""
    needs_both_classes(positive)
    negatives, positives = confusion(positive, ranks, 2, int(ranks.max()) + 1)
    beaten = negatives.cumsum() - negatives / 2
    return float(positives @ beaten / (positives.sum() * negatives.sum()))


def f1(positive: Array, called: Array) -> float:
    if not (total := positive.sum() + called.sum()):
        raise Undefined("no case is positive or called positive")
    return float(2 * (positive & called).sum() / total)


def calibration_bins(positive: Array, probability: Array) -> tuple[Array, Array, Array]:
    """Size, mean probability and share of positives, of each bin that holds a case."""
    bins = np.minimum(probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    size, said, found = (np.bincount(bins, weights) for weights in (None, probability, positive))
    used = size > 0
    return size[used], said[used] / size[used], found[used] / size[used]


def calibration_error(positive: Array, probability: Array) -> float:
    size, said, found = calibration_bins(positive, probability)
    return float(np.average(np.abs(said - found), weights=size))


def brier(positive: Array, probability: Array) -> float:
    return float(np.square(probability - positive).mean())


def pooled_iou(intersections: Array, unions: Array) -> float:
    """Summed over frames (rows), then averaged over classes (columns)."""
    if not unions.sum(axis=0).all():
        raise Undefined("a class is in no outline and no mask")
    return float(np.mean(intersections.sum(axis=0) / unions.sum(axis=0)))


def mcnemar(first_is_right: Array, second_is_right: Array) -> float:
    """The exact two-sided p-value."""
    table = confusion(first_is_right, second_is_right, 2)
    return float(contingency_tables.mcnemar(table, exact=True).pvalue)
