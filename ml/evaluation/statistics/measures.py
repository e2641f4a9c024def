"""The sets of statistics and charts that answer one kind of question."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.metrics import roc_curve

from ml.evaluation.results import (
    BlandAltman,
    Chart,
    Confusion,
    CurveChart,
    Estimate,
    Measures,
    MeasureSet,
)
from ml.evaluation.statistics import counts, points
from ml.evaluation.statistics.counts import Array, confusion
from ml.evaluation.statistics.intervals import GroupedSample

_CURVE_POINTS = 200


def detection(sample: GroupedSample, positive: Array, called: Array) -> Measures:
    return {
        "accuracy": sample.share(positive == called),
        "sensitivity": sample.share(called, among=positive),
        "specificity": sample.share(~called, among=~positive),
        "ppv": sample.share(positive, among=called),
        "npv": sample.share(~positive, among=~called),
    }


def auc(sample: GroupedSample, positive: Array, evidence: Array) -> Estimate:
    ranks = np.unique(evidence, return_inverse=True)[1]
    point = sample.point(points.auc, positive, evidence)
    return sample.bootstrap(point, points.auc_of_ranks, positive, ranks)


def two_classes(
    sample: GroupedSample, positive: Array, called: Array, evidence: Array, names: tuple[str, str]
) -> MeasureSet:
    """`names` are those of the negative and the positive class."""
    measures = {"auc": auc(sample, positive, evidence), **detection(sample, positive, called)}
    charts: list[Chart] = [confusion_chart(positive, called, names)]
    if measures["auc"].value is not None:
        x, y, _ = roc_curve(positive, evidence)
        kept = np.unique(np.linspace(0, len(x) - 1, _CURVE_POINTS).round().astype(int))
        charts.append(CurveChart(kind="roc", x=x[kept].tolist(), y=y[kept].tolist()))
    return MeasureSet(measures=measures, charts=charts)


def calibration(sample: GroupedSample, positive: Array, probability: Array) -> MeasureSet:
    _, said, found = points.calibration_bins(positive, probability)
    return MeasureSet(
        measures={
            "ece": sample.estimate(points.calibration_error, positive, probability),
            "brier": sample.estimate(points.brier, positive, probability),
        },
        charts=[CurveChart(kind="calibration", x=said.tolist(), y=found.tolist())],
    )


def errors(sample: GroupedSample, reference: Array, given: Array) -> MeasureSet:
    differences = given - reference
    measures = {
        "mae": sample.estimate(points.mae, differences),
        "rmse": sample.estimate(points.rmse, differences),
        "pearson": sample.estimate(points.pearson, reference, given),
        "bias": sample.estimate(points.bias, differences),
        "lower_limit": sample.estimate(points.lower_limit, differences),
        "upper_limit": sample.estimate(points.upper_limit, differences),
    }
    bias, low, high = (measures[key].value for key in ("bias", "lower_limit", "upper_limit"))
    if bias is None or low is None or high is None:
        return MeasureSet(measures=measures)
    cases = Counter(zip(((given + reference) / 2).round(2), differences.round(2), strict=True))
    dots = [(float(mean), float(gap), count) for (mean, gap), count in sorted(cases.items())]
    chart = BlandAltman(points=dots, bias=bias, limits=(low, high))
    return MeasureSet(measures=measures, charts=[chart])


def agreement(sample: GroupedSample, reference: Array, given: Array) -> Measures:
    return {
        "quadratic_kappa": sample.estimate(counts.quadratic_kappa, reference, given),
        "kappa": sample.estimate(counts.kappa, reference, given),
        "icc": sample.estimate(counts.icc, reference, given),
        "same_score": sample.share(reference == given),
    }


def classes(
    sample: GroupedSample, reference: Array, given: Array, names: Sequence[str]
) -> MeasureSet:
    """A confusion matrix, and each class that occurs against all the others."""
    per_class = {
        names[index]: detection(sample, reference == index, given == index)
        for index in np.union1d(reference, given)
    }
    chart = confusion_chart(reference, given, names)
    return MeasureSet(measures={}, per_class=per_class, charts=[chart])


def scores(sample: GroupedSample, reference: Array, given: Array, highest: int) -> MeasureSet:
    return joined(
        MeasureSet(measures=agreement(sample, reference, given)),
        classes(sample, reference, given, [str(score) for score in range(highest + 1)]),
        errors(sample, reference, given),
    )


def comparison(
    sample: GroupedSample, reference: Array, first: Array, second: Array, adequate_from: int
) -> Measures:
    """Whether `first` is closer to the reference than `second` is."""

    def gain(reference: Array, first: Array, second: Array) -> float:
        kappa = counts.quadratic_kappa
        return kappa(reference, first) - kappa(reference, second)

    dirty = reference < adequate_from
    right = (first < adequate_from) == dirty, (second < adequate_from) == dirty

    def mcnemar(among: Array) -> Estimate:
        test = sample.where(among).point(points.mcnemar, right[0][among], right[1][among])
        return test.model_copy(update={"method": "exact McNemar"})

    return {
        "kappa_difference": sample.estimate(gain, reference, first, second),
        "kappa_p": sample.differs_from_zero(gain, reference, first, second),
        "bundle_accuracy": sample.share(right[0]),
        "rater_accuracy": sample.share(right[1]),
        "accuracy_p": mcnemar(np.ones_like(dirty)),
        "sensitivity_p": mcnemar(dirty),
        "specificity_p": mcnemar(~dirty),
    }


def confusion_chart(
    reference: Array, given: Array, rows: Sequence[str], columns: Sequence[str] | None = None
) -> Confusion:
    columns = columns or rows
    table = confusion(reference, given, len(rows), len(columns))
    return Confusion(rows=list(rows), columns=list(columns), counts=table.tolist())


def joined(*results: MeasureSet, name: str = "") -> MeasureSet:
    return MeasureSet(
        name=name,
        measures={key: value for result in results for key, value in result.measures.items()},
        per_class={key: value for result in results for key, value in result.per_class.items()},
        charts=[chart for result in results for chart in result.charts],
    )
