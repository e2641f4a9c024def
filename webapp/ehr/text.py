"""A result as a few sentences, for any reporting system."""

from collections.abc import Iterator

from django.utils.dateformat import format as format_date
from django.utils.timezone import localtime

from clearlumen.wording import (
    CECUM,
    SCALES,
    gap_in_words,
    is_sigmoidoscopy,
    named_segments,
    procedure_in_words,
)
from ml.findings import NOTICE, CapsuleFindings, Findings, Procedure, Verdict
from webapp.studies.models import Report, Result


def report_text(document: Report | Result) -> str:
    findings = document.findings
    sentences = [_verdict(findings), *_figures(findings)]
    if findings.verdict is Verdict.INDETERMINATE:
        sentences += findings.reasons
    if findings.gaps:
        sentences += ["Part of the examination is missing.", *map(gap_in_words, findings.gaps)]
    sentences += _signature(document) if isinstance(document, Report) else [NOTICE]
    return " ".join(filter(None, sentences))


def _verdict(findings: Findings) -> str:
    scale, segments = SCALES[findings.procedure], named_segments(findings)
    scores = ", ".join(f"{name} colon {_score(each.score)}" for name, each in segments.items())
    if not segments and findings.score is None:
        scores = f"no {scale} score"
    elif not segments:
        extent = " for all that was seen" if findings.procedure is Procedure.COLONOSCOPY else ""
        scores = f"{scale} {findings.score} of 3{extent}"
    elif findings.total is None:
        scores = f"{scale}: {scores}"
    else:
        scores = f"{scale} {findings.total} of 9 ({scores})"
    return f"{procedure_in_words(findings)}: bowel preparation {findings.verdict}, {scores}."


def _figures(findings: Findings) -> Iterator[str]:
    if isinstance(findings, CapsuleFindings):
        if findings.visibility is not None:
            yield f"Mucosa visible: {findings.visibility:.0%}."
        return
    if not is_sigmoidoscopy(findings):
        yield f"Cecum {CECUM[findings.cecum].lower()}."
    times = {"Withdrawal": findings.withdrawal_s, "Inspection": findings.inspection_s}
    for name, seconds in times.items():
        if seconds is not None:
            yield "{} time {} min {} s.".format(name, *divmod(int(seconds), 60))


def _signature(report: Report) -> Iterator[str]:
    corrections = report.corrections
    yield from (f"{each.label}." for each in corrections.exclusions)
    if cause := corrections.incomplete_cause:
        yield f"Why incomplete: {cause.label.lower()}."
    yield report.advice.text
    yield _typed("Comment", corrections.comment)
    when = format_date(localtime(report.signed_at), "j M Y, H:i T")
    yield f"Signed by {report.signer_name or report.signer} on {when}."
    yield _typed(f"Amended in version {report.version}", report.amendment_reason)


def _typed(label: str, text: str) -> str:
    text = " ".join(text.split())
    return text and f"{label}: {text}{'' if text.endswith(('.', '!', '?')) else '.'}"


def _score(score: int | None) -> str:
    return "not assessed" if score is None else str(score)
