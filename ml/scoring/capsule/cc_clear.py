"""CC-Clear for each clip, each segment and the colon, or else the whole recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.bundles.manifest import CapsuleRules
from ml.findings import (
    ADEQUATE_SCORE,
    RULES,
    BundleIdentity,
    CapsuleFindings,
    Corrections,
    Gap,
    ReasonCode,
    Segment,
    SegmentScore,
    Stretch,
    Verdict,
)
from ml.scoring.capsule.curve import band_shares, bands, stuck_stretches
from ml.scoring.capsule.forest import forest_score
from ml.scoring.reasons import (
    ALL_CLEAN,
    COLON_CLEAN,
    GAP,
    NOT_LOCATED,
    POOR_TO_THE_END,
    Reason,
    about,
    conclude,
    score_reasons,
    segment_reasons,
)
from ml.scoring.segments import TOO_LITTLE_SEEN, Landmarks, enough_seen, total
from ml.track import Track

CLIP_S = 600
FEWEST_CLIPS = 6  # a short colon is cut finer
MOST_IN_POOR_CLIPS = 0.1  # of a segment
VISIBILITY_ERROR = 0.03
LAST_S, LAST_PARTS = 1800, 3  # each part must be poor, for the view to be poor to the end
MOST_UNUSABLE = 0.1  # more is reported as a gap
LONGEST_GAP_S = CLIP_S / 4  # scored as dirty, this much makes any clip poor
MOSTLY_UNUSABLE = "Over half of the frames are black, burnt out, corrupt or not bowel."
IN_TRANSIT = Reason(
    ReasonCode.TRANSIT_INCOMPLETE, "Excretion is not marked, so part of the colon may be unseen."
)
POOR_CLIPS = f"Part of the {{}} scores below {ADEQUATE_SCORE}, and the rest may dilute it."


def cc_clear(visibility: NDArray[np.float32], rules: CapsuleRules) -> int | None:
    if not len(visibility):
        return None
    if rules.forest:
        return forest_score(rules.forest, band_shares(visibility))
    return int(bands(visibility.mean(dtype=np.float64)))


def clip_slices(track: Track) -> list[slice]:
    starts_s = CLIP_S * np.arange(track.time_s[-1] // CLIP_S + 2)
    return [slice(*pair) for pair in pairwise(np.searchsorted(track.time_s, starts_s))]


@dataclass(frozen=True)
class _Scorer:
    """Scores stretches of the frames that no reviewer has marked."""

    time_s: NDArray[np.float64]
    span_s: NDArray[np.float32]
    usable: NDArray[np.bool_]
    visibility: NDArray[np.float32]
    rules: CapsuleRules

    def rows(self, start_s: float, end_s: float) -> slice:
        return slice(*np.searchsorted(self.time_s, [start_s, end_s]))

    def seen(self, start_s: float, end_s: float) -> NDArray[np.float32]:
        rows = self.rows(start_s, end_s)
        return self.visibility[rows][self.usable[rows]]

    def is_poor(self, visibility: NDArray[np.float32]) -> bool:
        return cc_clear(visibility, self.rules) in range(ADEQUATE_SCORE)

    def part(self, start_s: float, end_s: float) -> SegmentScore:
        rows, seen = self.rows(start_s, end_s), self.seen(start_s, end_s)
        facts: dict[str, Any] = {
            "start_s": start_s,
            "end_s": round(end_s, 3),
            "usable_frames": len(seen),
            "shares": band_shares(seen) if len(seen) else None,
        }
        if len(seen) < len(self.usable[rows]) / 2:
            return SegmentScore(score=None, range=None, rule=MOSTLY_UNUSABLE, **facts)
        if not enough_seen(float(self.span_s[rows] @ self.usable[rows])):
            return SegmentScore(score=None, range=None, rule=TOO_LITTLE_SEEN, **facts)
        errors = (0, -VISIBILITY_ERROR, VISIBILITY_ERROR)
        scores = [cc_clear(seen + error, self.rules) or 0 for error in errors]
        return SegmentScore(
            score=scores[0],
            automatic_score=scores[0],
            range=(min(scores), max(scores)),
            rule=f"On average {seen.mean():.0%} of the mucosa is visible.",
            borderline=min(scores) < ADEQUATE_SCORE <= max(scores),
            **facts,
        )

    def is_diluted(self, start_s: float, end_s: float, is_segment: bool, worst: bool) -> bool:
        """Whether poor clips hide in a clean mean. At `worst`, unusable frames are dirty."""
        count = max(int(np.ceil((end_s - start_s) / CLIP_S)), 1 if is_segment else FEWEST_CLIPS)
        clips = pairwise(np.linspace(start_s, end_s, count + 1))
        poor = np.array([self.is_poor((self.at_worst if worst else self.seen)(*c)) for c in clips])
        if not is_segment:  # one clip may be the whole left colon
            return bool(poor.any())
        return bool(poor.mean() > MOST_IN_POOR_CLIPS or (poor[1:] & poor[:-1]).any())

    def at_worst(self, start_s: float, end_s: float, missing_s: float = 0) -> NDArray[np.float32]:
        rows = self.rows(start_s, end_s)
        frames = self.visibility[rows] * self.usable[rows]
        missing = np.ceil(len(frames) * min(missing_s / (end_s - start_s), 1))
        return np.pad(frames, (0, int(missing)))

    def is_poor_to_the_end(self) -> bool:
        seen_s = self.time_s[self.usable]
        end_s = seen_s[-1] + 1e-3
        edges_s = np.linspace(end_s - min(LAST_S, (end_s - seen_s[0]) / 2), end_s, LAST_PARTS + 1)
        return all(self.is_poor(self.seen(*span) + VISIBILITY_ERROR) for span in pairwise(edges_s))


def score_capsule(
    track: Track,
    rules: CapsuleRules,
    bundle: BundleIdentity,
    landmarks_s: Landmarks | None = None,
    *,
    gaps: Sequence[Gap] = (),
    review: Corrections | None = None,
) -> CapsuleFindings:
    """Of a review, this takes what it says about the recording; `correct` takes the rest."""
    review, given_s = review or Corrections(), landmarks_s or ()
    kept = ~track.within(review.marks)
    scorer = _Scorer(
        track.time_s[kept], track.span_s[kept], track.usable[kept], track.visibility[kept], rules
    )
    start_s, end_s = given_s[0] if given_s else 0.0, review.end_s or max(track.duration_s, 1e-3)
    whole, seen = scorer.part(start_s, end_s), scorer.seen(start_s, end_s)
    unusable = _unusable_frames(track)
    lost = [gap for gap in gaps if gap not in unusable]  # a rescore is handed both kinds
    segments, questions = None, []
    if len(given_s) == len(Segment):
        spans = pairwise([*given_s, end_s])
        segments = {name: scorer.part(*span) for name, span in zip(Segment, spans, strict=True)}
        parts = {f"{name} colon": segment for name, segment in segments.items()}
        reasons = segment_reasons(segments) + _hidden_dirt(scorer, parts, lost, bool(unusable))
    elif given_s:
        parts = {"colon": whole}
        reasons = score_reasons(parts) + _hidden_dirt(scorer, parts, lost, bool(unusable))
        if review.end_s is None:
            reasons.append(IN_TRANSIT)
            questions = [about("complete", float(track.time_s[-1]), end_s)]
    else:
        parts = {"recording": whole}
        reasons = [NOT_LOCATED, *([GAP] if lost or unusable else [])]
        if whole.score is None:
            reasons = score_reasons(parts) + reasons
        elif scorer.is_poor_to_the_end():
            reasons.append(POOR_TO_THE_END)
    concluded = conclude(reasons, ALL_CLEAN if segments else COLON_CLEAN)
    clips = [track.visibility[clip][track.usable[clip]] for clip in clip_slices(track)]
    return CapsuleFindings(
        **concluded,
        rules=RULES,
        gaps=lost + unusable,
        questions=questions if concluded["verdict"] is Verdict.INDETERMINATE else [],
        borderline=any(part.borderline for part in parts.values()),
        frames_analysed=len(track),
        frames_usable=int(track.usable.sum()),
        duration_s=round(track.duration_s, 3),
        bundle=bundle,
        score=(score := cc_clear(seen, rules)),
        automatic_score=score,
        visibility=float(seen.mean(dtype=np.float64)) if len(seen) else None,
        band_shares=band_shares(seen),
        clips=[cc_clear(clip, rules) for clip in clips],
        method="forest" if rules.forest else "thresholds",
        stuck=stuck_stretches(track),
        colon_located=bool(given_s),
        colon=Stretch(start_s=start_s, end_s=round(end_s, 3)) if given_s else None,
        segments=segments,
        total=total(segments) if segments else None,
    )


def _unusable_frames(track: Track) -> list[Gap]:
    share = 1 - track.usable.mean()
    cause = f"{share:.0%} of the frames are black, burnt out, corrupt or not bowel."
    length_s = round(share * track.duration_s, 1)
    return [Gap(cause=cause, length_s=length_s)] if share > MOST_UNUSABLE else []


def _hidden_dirt(
    scorer: _Scorer, parts: dict[str, SegmentScore], lost: Sequence[Gap], much_unusable: bool
) -> list[Reason]:
    """What a clean mean may conceal: poor clips, unusable frames, and what is missing."""
    reasons, is_segment = [], len(parts) > 1
    for name, part in parts.items():
        start_s, end_s = part.start_s or 0, part.end_s or 0
        lengths_s = [gap.length_s for gap in lost if not _lies_outside(gap, start_s, end_s)]
        missing_s = sum(np.inf if length_s is None else length_s for length_s in lengths_s)
        is_clean = (part.score or 0) >= ADEQUATE_SCORE
        if is_clean and scorer.is_diluted(start_s, end_s, is_segment, worst=False):
            reasons.append(Reason(ReasonCode.POOR_CLIPS, POOR_CLIPS.format(name)))
        may_be_poor = (
            missing_s >= LONGEST_GAP_S
            or scorer.is_poor(scorer.at_worst(start_s, end_s, missing_s))
            or scorer.is_diluted(start_s, end_s, is_segment, worst=True)
        )
        if may_be_poor and (lengths_s or much_unusable):
            reasons.append(GAP)
        elif may_be_poor and is_clean:
            reasons.append(Reason(ReasonCode.POOR_CLIPS, POOR_CLIPS.format(name)))
    return reasons


def _lies_outside(gap: Gap, start_s: float, end_s: float) -> bool:
    if gap.start_s is None:
        return False
    return gap.start_s >= end_s or (
        gap.length_s is not None and gap.start_s + gap.length_s <= start_s
    )
