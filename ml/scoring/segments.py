"""What BBPS and CC-Clear share: three segments, their landmarks and their total."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from ml.errors import InputError
from ml.findings import Segment, SegmentScore

if TYPE_CHECKING:
    from numpy.typing import NDArray

Landmarks = tuple[float, ...]  # where the right, transverse and left segments start, or the first
Amount = TypeVar("Amount", float, "NDArray")

LEAST_USABLE_S = 5.0
TOO_LITTLE_SEEN = f"Under {LEAST_USABLE_S:.0f} s of usable frames."


def check_landmarks(
    landmarks_s: Landmarks, duration_s: float = math.inf, end_s: float | None = None
) -> None:
    """`end_s` is the end of withdrawal, or a capsule's excretion."""
    rising = all(a < b for a, b in pairwise([*landmarks_s, math.inf]))
    if len(landmarks_s) not in (0, 1, 3) or not rising or min(landmarks_s, default=0) < 0:
        raise InputError("Landmarks must be one time or three rising times, from 0 up.")
    last_s = max(landmarks_s, default=0)
    if landmarks_s and last_s >= duration_s:
        raise InputError(
            f"The last landmark, at {last_s:g} s, is past the recording's end "
            f"at {duration_s:.1f} s."
        )
    if end_s is not None and not last_s < end_s <= duration_s + 1:
        raise InputError("The end must come after every landmark, and within the recording.")


def enough_seen(usable_s: Amount) -> "bool | NDArray":
    return usable_s >= LEAST_USABLE_S - 1e-3  # spans are single precision


def no_score(rule: str) -> SegmentScore:
    return SegmentScore(score=None, range=None, start_s=None, end_s=None, rule=rule)


def total(segments: Mapping[Segment, SegmentScore]) -> int | None:
    scores = [segment.score for segment in segments.values() if segment.score is not None]
    return sum(scores) if len(scores) == len(Segment) else None
