"""From the times that a clinician gives, which may be only some, to the corrections' landmarks."""

from ml.errors import InputError
from ml.findings import Findings, Segment
from ml.scoring import Landmarks
from webapp.review.state import ReviewState

Starts = dict[Segment, float]

FLEXURES = (Segment.TRANSVERSE, Segment.LEFT)


def starts_s(findings: Findings) -> Starts:
    segments = (findings.segments or {}).items()
    return {name: round(each.start_s, 1) for name, each in segments if each.start_s is not None}


def given_starts_s(review: ReviewState) -> Starts:
    corrections = review.corrections
    given = dict(zip(Segment, corrections.landmarks_s or (), strict=False))
    return given if corrections.cecum_s is None else given | {Segment.RIGHT: corrections.cecum_s}


def placed_cecum_s(review: ReviewState, typed: Starts) -> float | None:
    """A start that only comes along with a moved flexure says nothing of the cecum."""
    typed_s, corrections = typed.get(Segment.RIGHT), review.corrections
    if typed.keys().isdisjoint(FLEXURES) or typed_s == corrections.cecum_s:
        return typed_s
    standing_s = (given_starts_s(review), starts_s(review.automatic))
    return None if any(each.get(Segment.RIGHT) == typed_s for each in standing_s) else typed_s


def three_landmarks_s(review: ReviewState, typed: Starts) -> Landmarks | None:
    """None until a flexure is given. One that is left blank stays where it stands."""
    if typed.keys().isdisjoint(FLEXURES):
        return None
    times_s = starts_s(review.findings)
    if review.corrections.cecum_s is not None:  # a cecum that is cleared goes back to the model's
        times_s.pop(Segment.RIGHT, None)
    times_s = starts_s(review.automatic) | times_s | typed
    if len(times_s) < len(Segment):
        raise InputError("Set all three landmarks.")
    right, transverse, left = (times_s[name] for name in Segment)
    if not right < transverse < left:
        raise InputError("The cecum comes first, then the hepatic and the splenic flexure.")
    return right, transverse, left
