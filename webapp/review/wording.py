"""Results and corrections in words, the same on the page, in the PDF and in the audit trail."""

from ml.findings import (
    CapsuleFindings,
    Corrections,
    Findings,
    Override,
    Procedure,
    SegmentScore,
    Verdict,
)
from webapp.wording import clock

SCALES = {Procedure.COLONOSCOPY: "BBPS", Procedure.CAPSULE: "CC-Clear"}
PROCEDURES = {Procedure.COLONOSCOPY: "Colonoscopy", Procedure.CAPSULE: "Colon capsule endoscopy"}
CECUM = {"recognised": "Recognised", "given": "Confirmed", "unknown": "Not confirmed"}
REPEAT_ADVICE = (
    "After an inadequate preparation, the US Multi-Society Task Force advises a repeat "
    "colonoscopy within 1 year."
)


def advice(findings: Findings) -> str:
    """The guideline speaks of colonoscopy only."""
    applies = findings.procedure is Procedure.COLONOSCOPY and findings.verdict is Verdict.INADEQUATE
    return REPEAT_ADVICE if applies else ""


def doubt(segment: SegmentScore) -> str:
    low, high = segment.range or (0, 0)
    return f"Range {low} to {high}, as the landmarks are uncertain." if low != high else ""


def figures(findings: Findings) -> list[tuple[str, str]]:
    scale = SCALES[findings.procedure]
    total = f"{scale} total", "None" if findings.total is None else f"{findings.total} of 9"
    if not isinstance(findings, CapsuleFindings):
        withdrawal = "Unknown" if findings.withdrawal_s is None else clock(findings.withdrawal_s)
        return [total, ("Withdrawal", withdrawal), ("Cecum", CECUM[findings.cecum])]
    if findings.segments:
        return [total, ("Grade", (findings.grade or "none").capitalize())]
    return [
        (scale, "None" if findings.score is None else f"{findings.score} of 3"),
        (
            "Mucosa visible",
            "Unknown" if findings.visibility is None else f"{findings.visibility:.0%}",
        ),
    ]


def result_in_words(findings: Findings) -> str:
    """As in `inadequate, BBPS 1 + 2 + 3 = 6`."""
    if findings.segments:
        scores = " + ".join(score_in_words(segment.score) for segment in findings.segments.values())
        scores += "" if findings.total is None else f" = {findings.total}"
    else:
        assert isinstance(findings, CapsuleFindings)
        scores = score_in_words(findings.score)
    return f"{findings.verdict}, {SCALES[findings.procedure]} {scores}"


def corrections_in_words(corrections: Corrections) -> dict[str, str]:
    overrides = {f"{name.capitalize()} colon": o for name, o in corrections.overrides.items()}
    overrides |= {"Whole recording": corrections.whole} if corrections.whole else {}
    words = {
        **{part: _override(override) for part, override in overrides.items()},
        "Landmarks": ", ".join(map(precise_clock, corrections.landmarks_s or ())),
        "Cecum": "confirmed" if corrections.cecum_confirmed else "",
        "Exclusions": "; ".join(each.label for each in corrections.exclusions),
        "Comment": corrections.comment,
    }
    return {name: text for name, text in words.items() if text}


def changes_in_words(before: Corrections, after: Corrections) -> str:
    old, new = corrections_in_words(before), corrections_in_words(after)
    return "; ".join(
        f"{name}: {old.get(name, 'not set')} → {new.get(name, 'not set')}"
        for name in old | new
        if old.get(name) != new.get(name)
    )


def precise_clock(seconds: float) -> str:
    whole, tenth = divmod(round(seconds * 10), 10)
    return f"{clock(whole)}.{tenth}"


def score_in_words(score: int | None) -> str:
    return "none" if score is None else str(score)


def _override(override: Override) -> str:
    score = "not assessed" if override.score is None else f"score {override.score}"
    return f"{score} ({override.reason})" if override.reason else score
