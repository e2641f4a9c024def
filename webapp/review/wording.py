"""Results and corrections in words, the same on the page, in the PDF and in the audit trail."""

from clearlumen.wording import (
    precise_clock,
)
from ml.findings import (
    Answer,
    Corrections,
    Mark,
    Override,
    SegmentScore,
    Stretch,
)

MARKS = {"therapy": "therapy", "washing": "washing", "ileum": "ileum", "not-colon": "not colon"}
ANSWERS = {"washed": "washed off", "cannot-tell": "cannot tell"}


def doubt(segment: SegmentScore) -> str:
    low, high = segment.range or (0, 0)
    return (
        f"Range {low} to {high}, as the landmarks are uncertain, or the scores of some views."
        if low != high
        else ""
    )


def corrections_in_words(corrections: Corrections) -> dict[str, str]:
    overrides = {f"{name.capitalize()} colon": o for name, o in corrections.overrides.items()}
    overrides |= {"Whole recording": corrections.whole} if corrections.whole else {}
    cause = corrections.incomplete_cause
    words = {
        **{part: _override(override) for part, override in overrides.items()},
        "Landmarks": ", ".join(map(precise_clock, corrections.landmarks_s or ())),
        "Cecum at": _moment(corrections.cecum_s),
        "Cecum": "confirmed" if corrections.cecum_confirmed else "",
        "End at": _moment(corrections.end_s),
        "Recording": "not cut off" if corrections.complete else "",
        "Stretches left out": "; ".join(map(mark_in_words, corrections.marks)),
        "Answers": "; ".join(map(answer_in_words, corrections.answers)),
        "Missing parts": "acknowledged" if corrections.gaps_acknowledged else "",
        "Exclusions": "; ".join(each.label for each in corrections.exclusions),
        "Why incomplete": cause.label if cause else "",
        "Indication": corrections.indication.label if corrections.indication else "",
        "Comment": corrections.comment,
    }
    return {name: text for name, text in words.items() if text}


def mark_in_words(mark: Mark) -> str:
    return f"{_precise_span(mark)}, {MARKS[mark.kind]}"


def answer_in_words(answer: Answer) -> str:
    said = f"score {answer.score}" if isinstance(answer.score, int) else ANSWERS[answer.score]
    return f"{_precise_span(answer)}, {said}"


def changes_in_words(before: Corrections, after: Corrections) -> str:
    old, new = corrections_in_words(before), corrections_in_words(after)
    return "; ".join(
        f"{name}: {old.get(name, 'not set')} → {new.get(name, 'not set')}"
        for name in old | new
        if old.get(name) != new.get(name)
    )


def _override(override: Override) -> str:
    score = "not assessed" if override.score is None else f"score {override.score}"
    return f"{score} ({override.reason})" if override.reason else score


def _moment(seconds: float | None) -> str:
    return "" if seconds is None else precise_clock(seconds)


def _precise_span(stretch: Stretch) -> str:
    return f"{precise_clock(stretch.start_s)} to {precise_clock(stretch.end_s)}"
