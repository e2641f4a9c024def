"""A clinician's corrections, applied to findings. A doubt stays until a correction answers it."""

from collections.abc import Callable
from typing import Any

from ml.capsule.cc_clear import NOT_LOCATED
from ml.colonoscopy.bbps import NO_CECUM, hangs_on_a_threshold
from ml.findings import (
    ADEQUATE_SCORE,
    CapsuleFindings,
    ColonoscopyFindings,
    Corrections,
    Exclusion,
    Findings,
    Override,
    Segment,
    SegmentScore,
    Verdict,
)
from ml.runtime.bundle import Bundle
from ml.scoring import score_track
from ml.segments import ALL_CLEAN, judge, total
from ml.track import Track

OVERRIDDEN = "Set by the clinician."
NOT_ASSESSED = "Marked as not assessed."
INCOMPLETE = "The procedure was incomplete, so part of the colon was not seen."
DEFECTIVE = "The video is defective, so only scores set by the clinician can show adequacy."

Changes = dict[str, Any]


def correct(
    automatic: Findings, corrections: Corrections, load: Callable[[], tuple[Track, Bundle]]
) -> Findings:
    """`load` gives what the result was made from, and is called only when that is needed."""
    placed = automatic
    if corrections.landmarks_s:
        track, bundle = load()
        placed = score_track(track, automatic.procedure, bundle, corrections.landmarks_s)
    if placed.segments is None:
        changes = _whole_recording(placed, corrections)
    else:
        segments = {
            name: _overridden(segment, corrections.overrides.get(name))
            for name, segment in placed.segments.items()
        }
        doubts = _exclusion_doubts(corrections, len(corrections.overrides) == len(Segment))
        if isinstance(placed, ColonoscopyFindings):
            assert isinstance(automatic, ColonoscopyFindings)
            changes = _cecum(automatic, placed, corrections)
            changes["borderline"] = hangs_on_a_threshold(segments)
            if changes["cecum"] == "unknown" and INCOMPLETE not in doubts:
                doubts.append(NO_CECUM)
            if judge(segments)[0] is Verdict.ADEQUATE:
                doubts += _landmark_doubts(placed, corrections)
        else:
            changes = {"borderline": any(segment.borderline for segment in segments.values())}
        changes |= {"segments": segments, "total": total(segments)}
        changes |= _verdict(*judge(segments), doubts)
    return type(placed).model_validate(dict(placed) | changes)  # refuses the impossible


def _overridden(segment: SegmentScore, override: Override | None) -> SegmentScore:
    if override is None:
        return segment
    score = override.score
    return segment.model_copy(
        update={
            "score": score,
            "range": None if score is None else (score, score),
            "rule": NOT_ASSESSED if score is None else OVERRIDDEN,
            "borderline": False,
        }
    )


def _verdict(verdict: Verdict, reasons: list[str], doubts: list[str]) -> Changes:
    """No doubt makes a dirty colon any cleaner."""
    if verdict is Verdict.ADEQUATE and doubts:
        return {"verdict": Verdict.INDETERMINATE, "reasons": doubts}
    return {"verdict": verdict, "reasons": reasons + doubts or [ALL_CLEAN]}


def _exclusion_doubts(corrections: Corrections, all_overridden: bool) -> list[str]:
    doubts = [INCOMPLETE] if Exclusion.INCOMPLETE in corrections.exclusions else []
    if Exclusion.DEFECTIVE in corrections.exclusions and not all_overridden:
        doubts.append(DEFECTIVE)
    return doubts


def _cecum(
    automatic: ColonoscopyFindings, placed: ColonoscopyFindings, corrections: Corrections
) -> Changes:
    """Placing the flexures says nothing of whether the cecum was reached."""
    reached = corrections.cecum_confirmed or automatic.cecum != "unknown"
    if not reached or Exclusion.INCOMPLETE in corrections.exclusions:
        return {"cecum": "unknown", "withdrawal_s": None}
    changes: Changes = {"cecum": "given" if corrections.cecum_confirmed else placed.cecum}
    start_s, end_s = placed.segments[Segment.RIGHT].start_s, placed.segments[Segment.LEFT].end_s
    if placed.withdrawal_s is None and start_s is not None and end_s is not None:
        changes["withdrawal_s"] = round(end_s - start_s, 3)
    return changes


def _landmark_doubts(placed: ColonoscopyFindings, corrections: Corrections) -> list[str]:
    """Of the scores that still rest on where the model put the landmarks."""
    resting = {n: each for n, each in placed.segments.items() if n not in corrections.overrides}
    if not resting or placed.verdict is Verdict.ADEQUATE:
        return []
    if judge(placed.segments)[0] is Verdict.ADEQUATE:  # then scoring has weighed the placements
        return [reason for reason in placed.reasons if reason != NO_CECUM]
    return [
        f"The {name} colon may score below {ADEQUATE_SCORE}, as the landmarks are uncertain."
        for name, segment in resting.items()
        if segment.range and segment.range[0] < ADEQUATE_SCORE
    ]


def _whole_recording(placed: Findings, corrections: Corrections) -> Changes:
    assert isinstance(placed, CapsuleFindings)
    changes: Changes = {}
    verdict, reasons = placed.verdict, [each for each in placed.reasons if each != NOT_LOCATED]
    if override := corrections.whole:
        changes = {"score": override.score, "borderline": False}
        if override.score is None:
            verdict, reasons = Verdict.INDETERMINATE, ["The recording is marked as not assessed."]
        else:
            verdict = Verdict.ADEQUATE if override.score >= ADEQUATE_SCORE else Verdict.INADEQUATE
            reasons = [f"The clinician scores the recording {override.score}."]
    changes |= _verdict(verdict, reasons, _exclusion_doubts(corrections, bool(override)))
    changes["reasons"].append(NOT_LOCATED)
    return changes
