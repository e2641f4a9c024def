"""What BBPS and CC-Clear share: three segments, their total and the verdict."""

import math
from collections.abc import Mapping

from ml.errors import InputError
from ml.findings import ADEQUATE_SCORE, Segment, SegmentScore, Verdict

Landmarks = tuple[float, ...]  # where the right, transverse and left segments start, or the first

LEAST_USABLE_S = 5.0
ALL_CLEAN = f"Every segment scores {ADEQUATE_SCORE} or more."
TOO_LITTLE_SEEN = f"Under {LEAST_USABLE_S:.0f} s of usable frames."


def check_landmarks(landmarks_s: Landmarks, duration_s: float = math.inf) -> None:
    right, transverse, left = landmarks_s
    if not 0 <= right < transverse < left < math.inf:
        raise InputError("Landmarks must be three rising times in seconds, from 0 up.")
    if left >= duration_s:
        raise InputError(
            f"The last landmark, at {left:g} s, is past the recording's end at {duration_s:.1f} s."
        )


def enough_seen(usable_s: float) -> bool:
    return usable_s >= LEAST_USABLE_S - 1e-3  # spans are single precision


def total(segments: Mapping[Segment, SegmentScore]) -> int | None:
    scores = [segment.score for segment in segments.values() if segment.score is not None]
    return sum(scores) if len(scores) == len(Segment) else None


def judge(segments: Mapping[Segment, SegmentScore]) -> tuple[Verdict, list[str]]:
    """One dirty segment settles it, even if another was not seen."""
    dirty = [
        f"The {name} colon scores below {ADEQUATE_SCORE}."
        for name, segment in segments.items()
        if segment.score is not None and segment.score < ADEQUATE_SCORE
    ]
    unseen = [
        f"The {name} colon has no score: {segment.rule[0].lower()}{segment.rule[1:]}"
        for name, segment in segments.items()
        if segment.score is None
    ]
    if dirty:
        return Verdict.INADEQUATE, dirty + unseen
    if unseen:
        return Verdict.INDETERMINATE, unseen
    return Verdict.ADEQUATE, []
