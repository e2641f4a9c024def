"""The reasons for a verdict, and the one rule that turns them into it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ml.findings import ADEQUATE_SCORE, Question, ReasonCode, Segment, SegmentScore, Verdict


class Reason(NamedTuple):
    code: ReasonCode
    text: str


AROUND_S = 4.0
AGAINST = {ReasonCode.DIRTY, ReasonCode.POOR_TO_THE_END, ReasonCode.ABANDONED}
NO_DOUBT = {ReasonCode.CLEAN, ReasonCode.SIGMOIDOSCOPY}

ALL_CLEAN = Reason(ReasonCode.CLEAN, f"Every segment scores {ADEQUATE_SCORE} or more.")
COLON_CLEAN = Reason(ReasonCode.CLEAN, f"The colon scores {ADEQUATE_SCORE} or more.")
LEFT_CLEAN = Reason(ReasonCode.CLEAN, f"The left colon scores {ADEQUATE_SCORE} or more.")
POOR_TO_THE_END = Reason(ReasonCode.POOR_TO_THE_END, "The view stays poor to the end.")
NO_CECUM = Reason(
    ReasonCode.NO_CECUM, "The cecum was not recognised, so the examination may be incomplete."
)
NOT_LOCATED = Reason(
    ReasonCode.COLON_NOT_LOCATED, "Colon not located: the score covers the whole recording."
)
SIGMOIDOSCOPY = Reason(
    ReasonCode.SIGMOIDOSCOPY, "This is a sigmoidoscopy: the verdict rests on the left colon alone."
)
GAP = Reason(ReasonCode.GAP, "Part of the examination is missing, and it may be dirty.")


def conclude(reasons: Iterable[Reason], clean: Reason = ALL_CLEAN) -> dict[str, Any]:
    """The findings' verdict and reasons. No doubt makes a dirty colon any cleaner."""
    ordered = sorted(dict.fromkeys(reasons), key=lambda reason: reason.code not in AGAINST)
    codes = {reason.code for reason in ordered}
    if codes & AGAINST:
        verdict = Verdict.INADEQUATE
    elif codes - NO_DOUBT:
        verdict = Verdict.INDETERMINATE
    else:
        verdict, ordered = Verdict.ADEQUATE, [clean, *ordered]
    return {
        "verdict": verdict,
        "reasons": [reason.text for reason in ordered],
        "reason_codes": [reason.code for reason in ordered],
    }


def segment_reasons(
    segments: Mapping[Segment, SegmentScore], agreed: Verdict | None = None
) -> list[Reason]:
    parts = {f"{name} colon": segment for name, segment in segments.items()}
    return score_reasons(parts, agreed)


def score_reasons(parts: Mapping[str, SegmentScore], agreed: Verdict | None = None) -> list[Reason]:
    """`agreed` is what the plausible readings agree on. Without it, each score's range tells."""
    unseen = [
        Reason(
            ReasonCode.NOT_SEEN, f"The {name} has no score: {part.rule[0].lower()}{part.rule[1:]}"
        )
        for name, part in parts.items()
        if part.score is None
    ]
    scores = {name: part.score for name, part in parts.items() if part.score is not None}
    ranges = {name: parts[name].range or (score, score) for name, score in scores.items()}
    dirty = [name for name, score in scores.items() if score < ADEQUATE_SCORE]
    surely_dirty = [name for name in dirty if ranges[name][1] < ADEQUATE_SCORE]
    if surely_dirty or (dirty and agreed is Verdict.INADEQUATE):
        below = "The {} scores below {}."
        named = surely_dirty or dirty
        return [Reason(ReasonCode.DIRTY, below.format(n, ADEQUATE_SCORE)) for n in named] + unseen
    if agreed is Verdict.ADEQUATE and not dirty:
        return unseen
    doubtful = [
        f"The {name} may or may not score below {ADEQUATE_SCORE}."
        for name, (low, _) in ranges.items()
        if low < ADEQUATE_SCORE
    ]
    if agreed and not doubtful and not unseen:
        doubtful = ["Too few plausible readings of the recording agree on a verdict."]
    return [Reason(ReasonCode.READINGS_DISAGREE, text) for text in doubtful] + unseen


def about(kind: Literal["flexures", "complete"], time_s: float, end_s: float) -> Question:
    """The question that a doubt about a landmark or the end puts to a reviewer."""
    start_s = max(time_s - AROUND_S, 0)
    return Question(kind=kind, time_s=time_s, start_s=start_s, end_s=min(time_s + AROUND_S, end_s))
