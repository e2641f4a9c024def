"""Keep a study's summary columns true to its result and its signed report."""

from typing import Any

from ml.findings import (
    CapsuleFindings,
    Exclusion,
    Findings,
    IncompleteCause,
    Segment,
    Verdict,
    automatic_scores,
)
from webapp.studies.models import Report, Study, Urgency
from webapp.studies.models.study import Summary


def summarise(study: Study) -> None:
    """Call it, with the study locked, after changing `result` or `report`. It saves those too."""
    columns = {field.name: field.get_default() for field in Summary._meta.fields}
    if report := study.report:
        columns |= signed_summary_of(report) | {
            "urgency": Urgency.DOUBTFUL if study.report_is_outdated else Urgency.NONE,
            "gaps": len((study.result or report).findings.gaps),
            "signed_at": study.signed_at or report.signed_at,
        }
    elif study.result:
        columns |= summary_of(study.result.findings, study.result.findings)
    vars(study).update(columns)
    study.save(update_fields=["result", "report", *columns])


def signed_summary_of(report: Report) -> dict[str, Any]:
    return summary_of(report.findings, report.result.findings) | {
        "urgency": Urgency.NONE,
        "excluded": _is_excluded(report),
        "incomplete": Exclusion.INCOMPLETE in report.exclusions,
    }


def summary_of(counted: Findings, automatic: Findings) -> dict[str, Any]:
    if isinstance(counted, CapsuleFindings):
        particular: dict[str, Any] = {"located": counted.colon_located}
    else:
        particular = {
            "withdrawal_s": counted.withdrawal_s,
            "inspection_s": counted.inspection_s,
            "sigmoidoscopy": counted.sigmoidoscopy,
            "located": counted.cecum != "unknown",
        }
    return {
        "procedure": counted.procedure.value,
        "urgency": _urgency(counted),
        "borderline": counted.borderline,
        "gaps": len(counted.gaps),
        "rules": automatic.rules,
        "bundle": f"{automatic.bundle.name} {automatic.bundle.version}",
        **particular,
        **_scores(counted),
        **{f"automatic_{name}": value for name, value in _unaided(automatic, counted).items()},
    }


def _is_excluded(report: Report) -> bool:
    """A procedure that poor preparation ended is just what the rate is there to count."""
    if cause := report.corrections.incomplete_cause:
        is_abandoned = cause is IncompleteCause.POOR_PREPARATION
    else:  # version 0.2 did not ask
        is_abandoned = report.findings.verdict is Verdict.INADEQUATE
    return bool(set(report.exclusions) - ({Exclusion.INCOMPLETE} if is_abandoned else set()))


def _scores(findings: Findings) -> dict[str, Any]:
    segments = findings.segments
    scores = {name.value: segments[name].score if segments else None for name in Segment}
    return {"verdict": findings.verdict.value, "whole": findings.score, **scores}


def _unaided(automatic: Findings, counted: Findings) -> dict[str, Any]:
    """The model's scores of the stretches that count, which the signer may have had to place."""
    whole = automatic.score if counted.automatic_score is None else counted.automatic_score
    if any(each.score is not None for each in (counted.segments or {}).values()):
        whole = None  # the signer judged the segments, so it would agree by default
    segments = {name.value: score for name, score in automatic_scores(automatic, counted).items()}
    return {"verdict": automatic.verdict.value, "whole": whole, **segments}


def _urgency(findings: Findings) -> Urgency:
    if findings.borderline or findings.gaps or findings.verdict is Verdict.INDETERMINATE:
        return Urgency.DOUBTFUL
    return Urgency.INADEQUATE if findings.verdict is Verdict.INADEQUATE else Urgency.ROUTINE
