"""How two bundles' predictions agree with what was signed."""

from dataclasses import dataclass

import numpy as np

from ml.evaluation import Array, Estimate, GroupedSample, quadratic_kappa
from ml.findings import Procedure, Verdict
from webapp.bundles.models import Comparison, Prediction
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.labelling.signed import scores_of, set_aside
from webapp.studies.models import Report

FEWEST_INADEQUATE = 20


@dataclass(frozen=True)
class Figure:
    name: str
    baseline: Estimate
    candidate: Estimate
    difference: Estimate  # the candidate's less the baseline's, on the same cases

    @property
    def difference_format(self) -> str:
        return "+z.3f" if self.candidate.count is None else "+z.1%"


@dataclass(frozen=True)
class Figures:
    procedure: Procedure
    studies: int
    patients: int
    inadequate: int
    newly_missed: int  # inadequate studies that only the candidate calls adequate
    rows: list[Figure]

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.newly_missed:
            found.append(
                f"The candidate calls {self.newly_missed} of the inadequate studies adequate "
                "where the other bundle does not."
            )
        if self.inadequate < FEWEST_INADEQUATE:
            found.append(
                f"With {self.inadequate} signed as inadequate, this says little of how many "
                "dirty colons either bundle misses."
            )
        return found


@dataclass(frozen=True)
class _Case:
    patient: str
    report: Report
    predictions: tuple[Prediction, Prediction]  # the baseline's and the candidate's


def figures_of(comparison: Comparison) -> list[Figures]:
    """Of the studies that both bundles have read."""
    done = comparison.predictions().exclude(verdict="")
    by_key = {(prediction.report_id, prediction.bundle_id): prediction for prediction in done}
    pseudonyms = Pseudonyms()
    cases: dict[Procedure, list[_Case]] = {procedure: [] for procedure in Procedure}
    reports = comparison.reports.exclude(study__in=set_aside())
    for report in reports.select_related("study").order_by("pk"):
        baseline = by_key.get((report.pk, comparison.baseline_id))
        candidate = by_key.get((report.pk, comparison.candidate_id))
        if baseline and candidate:
            case = _Case(pseudonyms.patient(report.study), report, (baseline, candidate))
            cases[report.findings.procedure].append(case)
    return [_figures(procedure, found) for procedure, found in cases.items() if found]


def _figures(procedure: Procedure, cases: list[_Case]) -> Figures:
    sample = GroupedSample([case.patient for case in cases])
    signed = np.array([[case.report.findings.verdict.value] for case in cases])
    said = np.array([[prediction.verdict for prediction in case.predictions] for case in cases])
    dirty, everyone = signed[:, 0] == Verdict.INADEQUATE.value, np.ones(len(cases), bool)
    passed, failed = said == Verdict.ADEQUATE.value, said == Verdict.INADEQUATE.value

    def shares(name: str, hits: Array, among: Array) -> Figure:
        chosen, (first, second) = sample.where(among), hits[among].T
        gain = chosen.estimate(lambda a, b: float(b.mean() - a.mean()), first, second)
        return Figure(name, chosen.share(first), chosen.share(second), gain)

    rows = [
        shares("Inadequate, yet called adequate", passed, dirty),
        shares("Adequate, yet called inadequate", failed, ~dirty),
        shares("Indeterminate", ~passed & ~failed, everyone),
        shares("Same verdict as signed", said == signed, everyone),
        _score_agreement(cases),
    ]
    newly_missed = int((dirty & passed[:, 1] & ~passed[:, 0]).sum())
    return Figures(procedure, sample.n, sample.groups, int(dirty.sum()), newly_missed, rows)


def _score_agreement(cases: list[_Case]) -> Figure:
    """Over the segments that the signer and both bundles scored."""
    patients, rows = [], []
    for case in cases:
        for part, score in scores_of(case.report.findings).items():
            if all(part in prediction.scores for prediction in case.predictions):
                patients.append(case.patient)
                rows.append([score, *(prediction.scores[part] for prediction in case.predictions)])
    sample = GroupedSample(patients)
    signed, first, second = np.array(rows, int).reshape(-1, 3).T

    def gain(signed: Array, first: Array, second: Array) -> float:
        return quadratic_kappa(signed, second) - quadratic_kappa(signed, first)

    return Figure(
        "Scores: quadratic kappa",
        sample.estimate(quadratic_kappa, signed, first),
        sample.estimate(quadratic_kappa, signed, second),
        sample.estimate(gain, signed, first, second),
    )
