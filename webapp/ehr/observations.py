"""Findings as coded values. No standard has codes for most of them, so the codes are our own."""

from collections.abc import Iterator

from clearlumen.wording import CECUM, SCALES, gap_in_words, is_sigmoidoscopy, named_segments
from ml.findings import (
    ADEQUATE_SCORE,
    CapsuleFindings,
    ColonoscopyFindings,
    Corrections,
    Findings,
    Procedure,
    Verdict,
)
from webapp.ehr.content import Code, Observation

SCORE_UNIT = "{score}"
BBPS = Code(value="722818007", label="Boston bowel preparation scale")


def examination_code(findings: Findings) -> Code:
    """In LOINC."""
    if findings.procedure is Procedure.CAPSULE:
        return Code(value="100227-8", label="Colon capsule endoscopy study")
    if is_sigmoidoscopy(findings):
        return Code(value="18751-8", label="Endoscopy study")
    return Code(value="18746-8", label="Colonoscopy study")


def observations_of(findings: Findings, corrections: Corrections) -> list[Observation]:
    verdict = Code(value=findings.verdict, label=findings.verdict.capitalize())
    is_inadequate = findings.verdict is Verdict.INADEQUATE
    return [
        _observed("VERDICT", "Bowel preparation", verdict, is_abnormal=is_inadequate),
        *_scores(findings),
        *(each.model_copy(update={"is_detail": True}) for each in _details(findings, corrections)),
    ]


def _details(findings: Findings, corrections: Corrections) -> Iterator[Observation]:
    yield from (
        _capsule(findings) if isinstance(findings, CapsuleFindings) else _colonoscopy(findings)
    )
    yield _observed("GAPS", "Missing parts of the recording", len(findings.gaps), "{count}")
    if cause := corrections.incomplete_cause:
        why = Code(value=cause, label=cause.label)
        yield _observed("INCOMPLETE", "Why the procedure was incomplete", why)
    texts = {
        ("GAP-DETAILS", "What is missing"): "\n".join(map(gap_in_words, findings.gaps)),
        ("EXCLUSIONS", "Exclusions"): "; ".join(each.label for each in corrections.exclusions),
        ("COMMENT", "Comment"): corrections.comment.strip(),
    }
    yield from (_observed(*names, text) for names, text in texts.items() if text)


def _scores(findings: Findings) -> Iterator[Observation]:
    scale, segments = SCALES[findings.procedure], named_segments(findings)
    scores = {(name.value, f"{name} colon"): each.score for name, each in segments.items()}
    scores = scores or {("whole", "all that was seen"): findings.score}
    for (part, label), score in scores.items():
        is_low = score is not None and score < ADEQUATE_SCORE
        yield _observed(f"{scale}-{part}".upper(), f"{scale}, {label}", score, SCORE_UNIT, is_low)
    if segments and not is_sigmoidoscopy(findings):
        total = _observed(f"{scale.upper()}-TOTAL", f"{scale} total", findings.total, SCORE_UNIT)
        is_bbps = findings.procedure is Procedure.COLONOSCOPY
        yield total.model_copy(update={"snomed": BBPS}) if is_bbps else total


def _colonoscopy(findings: ColonoscopyFindings) -> Iterator[Observation]:
    if not findings.sigmoidoscopy:
        yield _observed("CECUM", "Cecum", Code(value=findings.cecum, label=CECUM[findings.cecum]))
        yield _observed("WITHDRAWAL-TIME", "Withdrawal time", _seconds(findings.withdrawal_s), "s")
    yield _observed("INSPECTION-TIME", "Inspection time", _seconds(findings.inspection_s), "s")


def _capsule(findings: CapsuleFindings) -> Iterator[Observation]:
    percent = None if findings.visibility is None else round(findings.visibility * 100)
    yield _observed("VISIBILITY", "Mucosa visible", percent, "%")
    colon = findings.colon
    in_colon = _seconds(colon.end_s - colon.start_s) if colon else None
    yield _observed("COLON-TIME", "Time recorded in the colon", in_colon, "s")


def _seconds(time_s: float | None) -> int | None:
    """Rounded down, as the page and the PDF show it."""
    return None if time_s is None else int(time_s)


def _observed(
    code: str, label: str, value: int | Code | str | None, unit: str = "", is_abnormal: bool = False
) -> Observation:
    named = Code(value=code, label=label)
    return Observation(code=named, value=value, unit=unit, is_abnormal=is_abnormal)
