"""The BBPS of a whole colonoscopy, and how far it can be trusted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.bundles.manifest import ColonoscopyRules
from ml.findings import (
    ADEQUATE_SCORE,
    RULES,
    BundleIdentity,
    ColonoscopyFindings,
    Corrections,
    Exclusion,
    Gap,
    Landmark,
    ReasonCode,
    Segment,
    SegmentScore,
    Verdict,
)
from ml.scoring.colonoscopy import cecum
from ml.scoring.colonoscopy.assessment import INTERVAL, Assessment
from ml.scoring.colonoscopy.inspection import Inspection, inspect
from ml.scoring.colonoscopy.landmarks import (
    Placements,
    given_placements,
    place_landmarks,
    place_turn,
)
from ml.scoring.colonoscopy.readings import Judge
from ml.scoring.colonoscopy.views import find_views
from ml.scoring.colonoscopy.withdrawal import (
    LEAST_OF_A_SIGMOIDOSCOPY_S,
    find_colon,
    is_gastroscopy,
    may_be_cut_off,
)
from ml.scoring.reasons import (
    GAP,
    LEFT_CLEAN,
    NO_CECUM,
    POOR_TO_THE_END,
    SIGMOIDOSCOPY,
    Reason,
    about,
    conclude,
    segment_reasons,
)
from ml.scoring.segments import LEAST_USABLE_S, Landmarks, no_score, total
from ml.track import Track

GASTROSCOPY = "The recording shows the upper GI tract, so it gets no BBPS."
NOTHING_TO_SCORE = "No part of the recording is recognisably colon, in colours that show stool."
NOT_NAMED = "Segments are named only once the cecum is known."
NOT_EXAMINED = "A sigmoidoscopy does not reach it."
CUT_OFF = Reason(
    ReasonCode.MAY_BE_CUT_OFF, "The inspection is short, so the recording may be cut off."
)


def score_colonoscopy(
    track: Track,
    rules: ColonoscopyRules,
    bundle: BundleIdentity,
    landmarks_s: Landmarks | None = None,
    *,
    sigmoidoscopy: bool = False,
    gaps: Sequence[Gap] = (),
    review: Corrections | None = None,
) -> ColonoscopyFindings:
    """Of a review, this takes what it says about the recording; `correct` takes the rest."""
    review, given_s = review or Corrections(), landmarks_s or ()
    facts: dict[str, Any] = {
        "frames_analysed": len(track),
        "frames_usable": int(track.usable.sum()),
        "duration_s": round(track.duration_s, 3),
        "bundle": bundle,
        "gaps": list(gaps),
        "sigmoidoscopy": sigmoidoscopy and len(given_s) < len(Segment),
    }
    if is_gastroscopy(track):
        return unscored(GASTROSCOPY, skip_reason=GASTROSCOPY, **facts)
    inspection = inspect(track, review.marks)
    colon = find_colon(track, inspection)
    if not given_s and not (colon and inspection.counted.any()):
        return unscored(NOTHING_TO_SCORE, **facts)
    has_end = colon and colon.end_s > max(given_s, default=0)
    end_s = review.end_s or (colon.end_s if colon and has_end else track.duration_s)
    first_s = min(colon.start_s if colon else 0, end_s)

    starts_s = list(given_s[:1])
    if not (starts_s or sigmoidoscopy or Exclusion.INCOMPLETE in review.exclusions):
        starts_s = cecum.recognised_visits_s(track, inspection, rules.cecum_probability, end_s)
    cuts_s = [*(given_s or starts_s or [first_s]), end_s]
    views = find_views(track, inspection, cuts_s, review.answers)
    judge = Judge(track, inspection, views, rules, bundle.architecture == "paper", given_s)
    if facts["sigmoidoscopy"] and not given_s:
        placements = place_turn(track, inspection, first_s, end_s)
    elif starts_s and len(given_s) < len(Segment) and not sigmoidoscopy:
        placements = place_landmarks(track, inspection, starts_s, end_s, rules)
    else:
        placements = given_placements(cuts_s)
    assessment = Assessment(track, inspection, judge, placements)

    if facts["sigmoidoscopy"]:
        return ColonoscopyFindings(**_left_colon(track, inspection, assessment, gaps), **facts)
    if not starts_s:
        return ColonoscopyFindings(**_whole(track, inspection, assessment, gaps), **facts)
    return ColonoscopyFindings(**_segments(track, inspection, assessment, gaps, given_s), **facts)


def unscored(reason: str, **facts: Any) -> ColonoscopyFindings:
    return ColonoscopyFindings(
        **conclude([Reason(ReasonCode.NOTHING_TO_SCORE, reason)]),
        rules=RULES,
        total=None,
        segments=dict.fromkeys(Segment, no_score(reason)),
        cecum="unknown",
        **facts,
    )


def hangs_on_a_threshold(segments: dict[Segment, SegmentScore]) -> bool:
    plainly_dirty = any(
        each.score is not None and each.score < ADEQUATE_SCORE and not each.borderline
        for each in segments.values()
    )
    return not plainly_dirty and any(each.borderline for each in segments.values())


def _segments(
    track: Track,
    inspection: Inspection,
    assessment: Assessment,
    gaps: Sequence[Gap],
    given_s: Landmarks,
) -> dict[str, Any]:
    start_s, end_s = assessment.span_s
    segments = dict(zip(Segment, assessment.segments(), strict=True))
    # A second visit to the cecum may be the true one, and leaves the least time.
    latest_s = assessment.placements.plausible[:, 0].max()
    cut_off = len(given_s) < len(Segment) and may_be_cut_off(track, inspection, latest_s, end_s)
    return _judged(assessment, segments, gaps, cut_off) | {
        "cecum": "given" if given_s else "recognised",
        "landmarks": _landmarks(assessment.placements, len(given_s)),
        "withdrawal_s": round(end_s - start_s, 3),
        "inspection_s": round(inspection.live_s[track.between(start_s, end_s)].sum(), 1),
    }


def _left_colon(
    track: Track, inspection: Inspection, assessment: Assessment, gaps: Sequence[Gap]
) -> dict[str, Any]:
    (left,) = assessment.segments()
    inspection_s = inspection.live_s[track.between(*assessment.span_s)].sum()
    cut_off = inspection_s < LEAST_OF_A_SIGMOIDOSCOPY_S
    return _judged(assessment, {Segment.LEFT: left}, gaps, cut_off) | {"cecum": "unknown"}


def _judged(
    assessment: Assessment, scored: dict[Segment, SegmentScore], gaps: Sequence[Gap], cut_off: bool
) -> dict[str, Any]:
    reasons = segment_reasons(scored, assessment.verdict())
    disagree = any(reason.code is ReasonCode.READINGS_DISAGREE for reason in reasons)
    questions = assessment.questions() if disagree else []
    start_s, end_s = assessment.span_s
    if cut_off:
        reasons.append(CUT_OFF)
        questions.insert(0, about("complete", max(end_s - 1, 0), end_s))
    if not assessment.holds_without([gap for gap in gaps if not _ends_before(gap, start_s)]):
        reasons.append(GAP)
    is_whole = len(scored) == len(Segment)
    segments = dict.fromkeys(Segment, no_score(NOT_EXAMINED)) | scored
    concluded = conclude(reasons) if is_whole else conclude([*reasons, SIGMOIDOSCOPY], LEFT_CLEAN)
    return concluded | {
        "rules": RULES,
        "segments": segments,
        "total": total(segments),
        "borderline": hangs_on_a_threshold(segments),
        "questions": questions if concluded["verdict"] is Verdict.INDETERMINATE else [],
    }


def _whole(
    track: Track, inspection: Inspection, assessment: Assessment, gaps: Sequence[Gap]
) -> dict[str, Any]:
    (whole,) = assessment.segments()
    reasons = [NO_CECUM, *([GAP] if gaps else [])]
    if whole.score is not None and whole.score < ADEQUATE_SCORE and assessment.poor_to_the_end():
        reasons.append(POOR_TO_THE_END)
    return conclude(reasons) | {
        "rules": RULES,
        "segments": dict.fromkeys(Segment, no_score(NOT_NAMED)),
        "total": None,
        "cecum": "unknown",
        "score": whole.score,
        "automatic_score": whole.score,
        "cecum_candidates_s": cecum.candidates_s(track, inspection, assessment.span_s[1]),
    }


def _ends_before(gap: Gap, start_s: float) -> bool:
    """Then it is part of the insertion. A gap takes up no time on the time line."""
    return gap.start_s is not None and gap.start_s < start_s - LEAST_USABLE_S


def _landmarks(placements: Placements, given: int) -> dict[Segment, Landmark]:
    earliest, latest = np.quantile(placements.plausible, INTERVAL, axis=0)
    return {
        name: Landmark(
            time_s=round(time_s, 3),
            earliest_s=round(min(earliest[n], time_s), 3),
            latest_s=round(max(latest[n], time_s), 3),
            source="given" if n < given else "estimated" if n else "recognised",
        )
        for n, (name, time_s) in enumerate(zip(Segment, placements.best, strict=False))
    }
