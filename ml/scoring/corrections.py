"""A clinician's corrections, applied to findings. A doubt stays until a correction answers it."""

from collections.abc import Callable
from typing import Any

from ml.bundles.bundle import Bundle
from ml.findings import (
    ADEQUATE_SCORE,
    CapsuleFindings,
    ColonoscopyFindings,
    Corrections,
    Exclusion,
    Findings,
    IncompleteCause,
    Override,
    ReasonCode,
    Segment,
    SegmentScore,
    Verdict,
)
from ml.scoring.colonoscopy.bbps import hangs_on_a_threshold
from ml.scoring.reasons import (
    ALL_CLEAN,
    COLON_CLEAN,
    LEFT_CLEAN,
    NO_CECUM,
    NOT_LOCATED,
    POOR_TO_THE_END,
    Reason,
    conclude,
    segment_reasons,
)
from ml.scoring.segments import Landmarks, total
from ml.scoring.tracks import score_track
from ml.track import Track

OVERRIDDEN = "Set by the clinician."
NOT_ASSESSED = "Marked as not assessed."
INCOMPLETE = Reason(
    ReasonCode.INCOMPLETE, "The procedure was incomplete, so part of the colon was not seen."
)
ABANDONED = Reason(ReasonCode.ABANDONED, "The procedure was abandoned for poor preparation.")
DEFECTIVE = Reason(
    ReasonCode.DEFECTIVE,
    "The video is defective, so only scores set by the clinician can show adequacy.",
)
OF_SCORES = {ReasonCode.DIRTY, ReasonCode.NOT_SEEN, ReasonCode.READINGS_DISAGREE}
OF_PICTURES = {ReasonCode.POOR_TO_THE_END, ReasonCode.POOR_CLIPS, ReasonCode.NOTHING_TO_SCORE}
OF_THE_END = {ReasonCode.MAY_BE_CUT_OFF, ReasonCode.TRANSIT_INCOMPLETE}
SAME_MOMENT_S = 1.0  # forms show whole seconds

Changes = dict[str, Any]


def correct(
    automatic: Findings, corrections: Corrections, load: Callable[[], tuple[Track, Bundle]]
) -> Findings:
    """`load` gives what the result was made from, and is called only when that is needed."""
    placed = _rescored(automatic, corrections, load)
    if placed is automatic and not _bears_on_the_verdict(corrections):
        return automatic
    if corrections.answers:
        unaided = _rescored(automatic, corrections.model_copy(update={"answers": []}), load)
        placed = _with_automatic_scores(placed, unaided)
    changes: Changes = {}
    reasons = [each for each in _reasons(placed) if each.code not in _settled(placed, corrections)]
    if placed.segments and corrections.overrides:
        changes, reasons = _with_overrides(placed, corrections, reasons)
    if corrections.whole and (isinstance(placed, CapsuleFindings) or placed.cecum == "unknown"):
        changes["score"] = corrections.whole.score
        changes["automatic_score"] = placed.automatic_score if placed.reason_codes else placed.score
        reasons += _whole_reasons(corrections.whole)
    if isinstance(placed, ColonoscopyFindings):
        assert isinstance(automatic, ColonoscopyFindings)
        changes |= _cecum(automatic, placed, corrections)
        is_unknown = changes["cecum"] == "unknown" and not placed.sigmoidoscopy
        if is_unknown and Exclusion.INCOMPLETE not in corrections.exclusions:
            reasons.append(NO_CECUM)
    changes |= conclude(reasons + _exclusion_reasons(placed, corrections), _clean(placed))
    doubts = set(changes["reason_codes"] if changes["verdict"] is Verdict.INDETERMINATE else [])
    changes["questions"] = [
        question
        for question in placed.questions
        if doubts & (OF_THE_END if question.kind == "complete" else {ReasonCode.READINGS_DISAGREE})
    ]
    return type(placed).model_validate(dict(placed) | changes)  # refuses the impossible


def _rescored(
    automatic: Findings, corrections: Corrections, load: Callable[[], tuple[Track, Bundle]]
) -> Findings:
    landmarks_s = _landmarks(automatic, corrections)
    false_cecum = (
        isinstance(automatic, ColonoscopyFindings)
        and automatic.cecum == "recognised"
        and Exclusion.INCOMPLETE in corrections.exclusions
    )
    said = corrections.end_s is not None or corrections.marks or corrections.answers
    if not (landmarks_s or said or false_cecum):
        return automatic
    track, bundle = load()
    return score_track(
        track,
        automatic.procedure,
        bundle,
        landmarks_s,
        sigmoidoscopy=_is_sigmoidoscopy(automatic),
        gaps=automatic.gaps,
        review=corrections,
    )


def _with_automatic_scores(placed: Findings, unaided: Findings) -> Findings:
    """So that a reviewer's answers do not flatter the model's agreement with them."""
    segments = {
        name: segment.model_copy(update={"automatic_score": unaided.segments[name].score})
        for name, segment in (placed.segments or {}).items()
        if unaided.segments
    }
    return placed.model_copy(
        update={"automatic_score": unaided.score, "segments": segments or None}
    )


def _is_sigmoidoscopy(findings: Findings) -> bool:
    return isinstance(findings, ColonoscopyFindings) and findings.sigmoidoscopy


def _landmarks(automatic: Findings, corrections: Corrections) -> Landmarks | None:
    if corrections.landmarks_s:
        return corrections.landmarks_s
    if isinstance(automatic, CapsuleFindings):
        return None if corrections.cecum_s is None else (corrections.cecum_s,)
    if Exclusion.INCOMPLETE in corrections.exclusions:
        return None
    start_s = corrections.cecum_s
    if start_s is None and corrections.cecum_confirmed and automatic.cecum == "unknown":
        # The first rules offered no candidates, and assumed a start.
        start_s = [*automatic.cecum_candidates_s, automatic.segments[Segment.RIGHT].start_s][0]
    return None if start_s is None else (start_s,)


def _bears_on_the_verdict(corrections: Corrections) -> bool:
    doubts = [e for e in corrections.exclusions if e in (Exclusion.INCOMPLETE, Exclusion.DEFECTIVE)]
    bearing = {"comment": "", "indication": None, "exclusions": doubts}
    return corrections.model_copy(update=bearing) != Corrections()


def _reasons(findings: Findings) -> list[Reason]:
    if findings.reason_codes:
        return list(map(Reason, findings.reason_codes, findings.reasons))
    # The first rules recorded no codes, so their reasons are worked out again from the scores.
    if findings.segments:
        decided = findings.verdict is not Verdict.INDETERMINATE
        return segment_reasons(findings.segments, findings.verdict if decided else None)
    return [*([POOR_TO_THE_END] if findings.verdict is Verdict.INADEQUATE else []), NOT_LOCATED]


def _settled(placed: Findings, corrections: Corrections) -> set[ReasonCode]:
    """The reasons that the corrections answer. The cecum is judged apart."""
    settled = {ReasonCode.CLEAN, ReasonCode.NO_CECUM}
    if corrections.gaps_acknowledged:
        settled.add(ReasonCode.GAP)
    if corrections.complete or corrections.end_s is not None:
        settled |= OF_THE_END
    if _all_overridden(placed, corrections):
        settled |= OF_SCORES | OF_PICTURES
    return settled


def _all_overridden(placed: Findings, corrections: Corrections) -> bool:
    examined = {Segment.LEFT} if _is_sigmoidoscopy(placed) else set(Segment)
    if placed.segments and examined <= set(corrections.overrides):
        return True
    is_named = any(each.start_s is not None for each in (placed.segments or {}).values())
    return corrections.whole is not None and not is_named


def _with_overrides(
    placed: Findings, corrections: Corrections, reasons: list[Reason]
) -> tuple[Changes, list[Reason]]:
    assert placed.segments
    overrides = corrections.overrides
    if _is_sigmoidoscopy(placed):
        overrides = {name: each for name, each in overrides.items() if name is Segment.LEFT}
    segments = {name: _overridden(s, overrides.get(name)) for name, s in placed.segments.items()}
    named = {n: s for n, s in segments.items() if n in overrides or s.start_s is not None}
    # What the readings agreed on still holds, unless an override took away its ground.
    codes, agreed = {reason.code for reason in reasons}, None
    may_be_dirty = {
        n for n, s in placed.segments.items() if s.range and s.range[0] < ADEQUATE_SCORE
    }
    if ReasonCode.DIRTY in codes and not may_be_dirty & set(overrides):
        agreed = Verdict.INADEQUATE
    elif not codes & OF_SCORES:
        agreed = Verdict.ADEQUATE
    others = [reason for reason in reasons if reason.code not in OF_SCORES]
    changes = {
        "segments": segments,
        "total": total(segments),
        "borderline": hangs_on_a_threshold(segments),
    }
    return changes, segment_reasons(named, agreed) + others


def _overridden(segment: SegmentScore, override: Override | None) -> SegmentScore:
    if override is None:
        return segment
    score, stored_without_it = override.score, segment.automatic_score is None
    return segment.model_copy(
        update={
            "score": score,
            "automatic_score": segment.score if stored_without_it else segment.automatic_score,
            "range": None if score is None else (score, score),
            "rule": NOT_ASSESSED if score is None else OVERRIDDEN,
            "borderline": False,
        }
    )


def _whole_reasons(override: Override) -> list[Reason]:
    if override.score is None:
        return [Reason(ReasonCode.NOT_SEEN, "The recording is marked as not assessed.")]
    dirty = Reason(ReasonCode.DIRTY, f"The clinician scores the recording {override.score}.")
    return [dirty] if override.score < ADEQUATE_SCORE else []


def _exclusion_reasons(placed: Findings, corrections: Corrections) -> list[Reason]:
    reasons = []
    if Exclusion.INCOMPLETE in corrections.exclusions:
        abandoned = corrections.incomplete_cause is IncompleteCause.POOR_PREPARATION
        reasons.append(ABANDONED if abandoned else INCOMPLETE)
    if Exclusion.DEFECTIVE in corrections.exclusions and not _all_overridden(placed, corrections):
        reasons.append(DEFECTIVE)
    return reasons


def _clean(findings: Findings) -> Reason:
    if _is_sigmoidoscopy(findings):
        return LEFT_CLEAN
    return ALL_CLEAN if findings.segments else COLON_CLEAN


def _cecum(
    automatic: ColonoscopyFindings, placed: ColonoscopyFindings, corrections: Corrections
) -> Changes:
    """Placing the flexures says nothing of whether the cecum was reached."""
    said = corrections.cecum_confirmed or corrections.cecum_s is not None
    found = automatic.cecum != "unknown" or placed.cecum == "recognised"
    has_start = placed.cecum != "unknown" or len(corrections.overrides) == len(Segment)
    if not (has_start and (said or found)) or Exclusion.INCOMPLETE in corrections.exclusions:
        return {"cecum": "unknown", "withdrawal_s": None, "inspection_s": None}
    if said:
        return {"cecum": "given", "cecum_candidates_s": []}
    before, now = (each.landmarks.get(Segment.RIGHT) for each in (automatic, placed))
    is_unmoved = before and now and abs(before.time_s - now.time_s) <= SAME_MOMENT_S
    if automatic.cecum == "unknown" or not is_unmoved:
        return {"cecum": placed.cecum}
    return {"cecum": automatic.cecum, "landmarks": placed.landmarks | {Segment.RIGHT: before}}
