"""CC-Clear for each clip, each segment and the whole recording."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ml.capsule.curve import BAND_EDGES, band_shares, bands, stuck_stretches
from ml.capsule.forest import forest_score
from ml.findings import (
    ADEQUATE_SCORE,
    BundleIdentity,
    CapsuleFindings,
    Segment,
    SegmentScore,
    Verdict,
)
from ml.runtime.manifest import CapsuleRules
from ml.segments import ALL_CLEAN, TOO_LITTLE_SEEN, Landmarks, enough_seen, judge, total
from ml.track import Track

CLIP_S = 600
MOST_IN_POOR_CLIPS = 0.1
BORDERLINE_MARGIN = 0.03
MOSTLY_UNUSABLE = "Over half of the frames are black, burnt out or corrupt."
NOT_LOCATED = "Colon not located: the score covers the whole recording."


def cc_clear(visibility: NDArray[np.float32], rules: CapsuleRules) -> int | None:
    if not len(visibility):
        return None
    if rules.forest:
        return forest_score(rules.forest, band_shares(visibility))
    return int(bands(visibility.mean(dtype=np.float64)))


def clip_slices(track: Track) -> list[slice]:
    starts_s = CLIP_S * np.arange(track.time_s[-1] // CLIP_S + 2)
    return [slice(*pair) for pair in pairwise(np.searchsorted(track.time_s, starts_s))]


def score_capsule(
    track: Track, rules: CapsuleRules, bundle: BundleIdentity, landmarks_s: Landmarks | None = None
) -> CapsuleFindings:
    seen = track.visibility[track.usable]
    score = cc_clear(seen, rules)
    clips = [track.visibility[clip][track.usable[clip]] for clip in clip_slices(track)]
    clip_scores = [cc_clear(clip, rules) for clip in clips]
    segments = None
    if landmarks_s:
        spans = pairwise([*landmarks_s, track.duration_s])
        segments = {
            name: _score_segment(track, *span, rules)
            for name, span in zip(Segment, spans, strict=True)
        }
        verdict, reasons = judge(segments)
        borderline = any(segment.borderline for segment in segments.values())
    else:
        in_poor_clips = sum(
            len(clip)
            for clip, clip_score in zip(clips, clip_scores, strict=True)
            if clip_score is not None and clip_score < ADEQUATE_SCORE
        )
        verdict, reasons = _judge_whole(track, score, in_poor_clips / max(len(seen), 1))
        reasons.append(NOT_LOCATED)
        borderline = _is_borderline(seen)
    return CapsuleFindings(
        verdict=verdict,
        reasons=reasons or [ALL_CLEAN],
        borderline=borderline,
        frames_analysed=len(track),
        frames_usable=len(seen),
        duration_s=round(track.duration_s, 3),
        bundle=bundle,
        score=score,
        visibility=float(seen.mean(dtype=np.float64)) if len(seen) else None,
        band_shares=band_shares(seen),
        clips=clip_scores,
        method="forest" if rules.forest else "thresholds",
        stuck=stuck_stretches(track),
        colon_located=segments is not None,
        segments=segments,
        total=total(segments) if segments else None,
    )


def _why_unscorable(track: Track, frames: slice) -> str | None:
    usable = track.usable[frames]
    if usable.sum() < len(usable) / 2:
        return MOSTLY_UNUSABLE
    return None if enough_seen(track.span_s[frames][usable].sum()) else TOO_LITTLE_SEEN


def _judge_whole(track: Track, score: int | None, poor_share: float) -> tuple[Verdict, list[str]]:
    if reason := _why_unscorable(track, slice(None)):
        return Verdict.INDETERMINATE, [reason]
    if score is not None and score < ADEQUATE_SCORE:
        return Verdict.INADEQUATE, [f"The recording scores below {ADEQUATE_SCORE}."]
    if poor_share > MOST_IN_POOR_CLIPS:
        return Verdict.INDETERMINATE, [
            f"Clips that score below {ADEQUATE_SCORE} hold {poor_share:.0%} of the frames, "
            "and they may be the colon."
        ]
    return Verdict.ADEQUATE, [f"The recording scores {ADEQUATE_SCORE} or more."]


def _is_borderline(visibility: NDArray[np.float32]) -> bool:
    edge = BAND_EDGES[ADEQUATE_SCORE - 1]
    return bool(len(visibility) and abs(visibility.mean() - edge) <= BORDERLINE_MARGIN)


def _score_segment(track: Track, start_s: float, end_s: float, rules: CapsuleRules) -> SegmentScore:
    frames = slice(*np.searchsorted(track.time_s, [start_s, end_s]))
    seen = track.visibility[frames][track.usable[frames]]
    unscorable = _why_unscorable(track, frames)
    score = None if unscorable else cc_clear(seen, rules)
    return SegmentScore(
        score=score,
        range=None if score is None else (score, score),
        start_s=start_s,
        end_s=round(end_s, 3),
        usable_frames=len(seen),
        shares=band_shares(seen) if len(seen) else None,
        rule=unscorable or f"On average {seen.mean():.0%} of the mucosa is visible.",
        borderline=score is not None and _is_borderline(seen),
    )
