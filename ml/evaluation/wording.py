"""How measures are named and written, in the report and the model card alike."""

from collections.abc import Iterable, Iterator

from ml.evaluation.results import Estimate, Measures, MeasureSet, Section

MEASURES = {
    "indeterminate": "Indeterminate",
    "called_adequate": "Inadequate, yet called adequate",
    "strict_accuracy": "Accuracy, indeterminate counted as wrong",
    "auc": "AUC",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "ece": "Calibration error (ECE)",
    "brier": "Brier score",
    "dirty_dropped": "Dirty frames dropped as unusable",
    "quadratic_kappa": "Quadratic kappa",
    "kappa": "Kappa",
    "icc": "ICC(2,1)",
    "same_score": "Same score",
    "pearson": "Pearson's r",
    "mae": "MAE",
    "rmse": "RMSE",
    "bias": "Bias",
    "lower_limit": "Lower limit of agreement",
    "upper_limit": "Upper limit of agreement",
    "iou": "IoU, mean of content and mucosa",
    "content_iou": "IoU of content",
    "mucosa_iou": "IoU of mucosa",
    "kappa_difference": "Difference in quadratic kappa",
    "kappa_p": "p, kappa",
    "bundle_accuracy": "Bundle's accuracy",
    "rater_accuracy": "Rater's accuracy",
    "accuracy_p": "p, accuracy",
    "sensitivity_p": "p, sensitivity",
    "specificity_p": "p, specificity",
}
METHODS = (
    "A group is a patient or a video. Intervals are 95%. Shares have Wilson intervals, widened "
    "to the bootstrap's where cases share a group; other measures have percentile intervals "
    "from resampling whole groups."
)


def heading(section: Section) -> str:
    labels = "expert labels" if section.label_kind == "expert" else section.label_kind
    return f"{section.title} ({section.procedure}, {labels})"


def value(key: str, estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    if key.endswith("_p") and estimate.value < 0.001:
        return "<0.001"
    return _number(estimate.value, estimate)


def interval(estimate: Estimate) -> str:
    """Or why there is none; for a p-value, its test."""
    if estimate.interval is None:
        return estimate.reason or estimate.method or ""
    return " to ".join(_number(end, estimate) for end in estimate.interval)


def size(estimate: Estimate) -> str:
    return f"{estimate.n:,}" if estimate.count is None else f"{estimate.count:,} of {estimate.n:,}"


def estimate_in_words(estimate: Estimate) -> tuple[str, str, str]:
    return value("", estimate), interval(estimate), size(estimate)


def headlines(section: Section) -> list[tuple[str, Estimate]]:
    """Each result lists its most telling measures first. Readers also look for two more."""
    measures = section.overall.measures if section.overall else {}
    keys = dict.fromkeys([*list(measures)[:2], "accuracy", "sensitivity"])
    return [(key, measures[key]) for key in keys if key in measures]


def summary(sections: Iterable[Section]) -> Iterator[str]:
    for section in filter(headlines, sections):
        yield heading(section)
        for key, found in headlines(section):
            figure = f"{value(key, found)} ({interval(found)})"
            yield f"  {MEASURES[key]}: {figure}, n {found.n:,}, groups {found.groups:,}"


def rows_of(results: Iterable[MeasureSet]) -> list[tuple[str, Measures]]:
    return [(result.name, result.measures) for result in results]


def keys_of(rows: Iterable[Measures]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def _number(number: float, estimate: Estimate) -> str:
    return f"{number:z.3f}" if estimate.count is None else f"{number:.1%}"
