"""The BBPS of a whole colonoscopy, and how far it can be trusted."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.colonoscopy.landmarks import Placements, place_landmarks
from ml.colonoscopy.segment_rule import apply_rule, is_borderline
from ml.colonoscopy.withdrawal import find_withdrawal, upper_gi_share
from ml.findings import (
    ADEQUATE_SCORE,
    BundleIdentity,
    ColonoscopyFindings,
    Landmark,
    Segment,
    SegmentScore,
    Verdict,
)
from ml.runtime.manifest import ColonoscopyRules
from ml.segments import ALL_CLEAN, TOO_LITTLE_SEEN, Landmarks, enough_seen, judge, total
from ml.track import Track
from ml.windows import running_total

AGREEMENT = 0.9
INTERVAL = ((1 - AGREEMENT) / 2, (1 + AGREEMENT) / 2)
NO_SCORE = -1
LANDMARK_NAMES = ("start of withdrawal", "hepatic flexure", "splenic flexure")
GASTROSCOPY = "The recording shows the upper GI tract, so it gets no BBPS."
NOTHING_TO_SCORE = "No part of the recording shows the colon."
NO_CECUM = "The cecum was not recognised, so the examination may be incomplete."


class _Scorer:
    """Scores any stretch of a track in constant time."""

    def __init__(self, track: Track, rules: ColonoscopyRules) -> None:
        self._time_s, self._rules = track.time_s, rules
        self._counts = running_total(np.eye(4)[track.scores] * track.usable[:, np.newaxis])
        self._usable_s = running_total(track.span_s * track.usable)

    def segment(self, start_s: float, end_s: float) -> SegmentScore:
        first, end = np.searchsorted(self._time_s, [start_s - 1e-6, end_s - 1e-6])
        counts = self._counts[end] - self._counts[first]
        seen = enough_seen(self._usable_s[end] - self._usable_s[first])
        ruling = apply_rule(counts, self._rules.zero_share, self._rules.one_share) if seen else None
        return SegmentScore(
            score=ruling.score if ruling else None,
            range=(ruling.score, ruling.score) if ruling else None,
            start_s=round(start_s, 3),
            end_s=round(end_s, 3),
            usable_frames=int(counts.sum()),
            shares=tuple(counts / counts.sum()) if counts.any() else None,
            rule=ruling.reason if ruling else TOO_LITTLE_SEEN,
            borderline=seen and is_borderline(counts, self._rules),
        )

    def scores(self, placement: NDArray[np.float64]) -> list[int]:
        found = (self.segment(*span).score for span in pairwise(placement.tolist()))
        return [NO_SCORE if score is None else score for score in found]


def score_colonoscopy(
    track: Track,
    rules: ColonoscopyRules,
    bundle: BundleIdentity,
    landmarks_s: Landmarks | None = None,
) -> ColonoscopyFindings:
    facts: dict[str, Any] = {
        "frames_analysed": len(track),
        "frames_usable": int(track.usable.sum()),
        "duration_s": round(track.duration_s, 3),
        "bundle": bundle,
    }
    withdrawal = find_withdrawal(track, rules)
    recognised = bool(withdrawal and withdrawal.cecum_recognised)
    # A gastroscopy and a colonoscopy can share a recording. Then the cecum, or a person, says so.
    if upper_gi_share(track) > (0.8 if recognised or landmarks_s else 0.5):
        return unscored(GASTROSCOPY, skip_reason=GASTROSCOPY, **facts)
    if landmarks_s:
        left_colon = withdrawal and withdrawal.end_s > landmarks_s[-1]
        end_s = withdrawal.end_s if withdrawal and left_colon else track.duration_s
        given = np.array([*landmarks_s, end_s])
        placements = Placements(given, given[np.newaxis])
    elif withdrawal and track.usable.any():
        placements = place_landmarks(track, withdrawal, rules)
    else:
        return unscored(NOTHING_TO_SCORE, **facts)

    scorer = _Scorer(track, rules)
    others = np.array([scorer.scores(placement) for placement in placements.plausible])
    segments = {
        name: _with_range(scorer.segment(*span), scores)
        for name, span, scores in zip(
            Segment, pairwise(placements.best.tolist()), others.T, strict=True
        )
    }
    verdict, reasons = judge(segments)
    adequate = others.min(axis=1) >= ADEQUATE_SCORE
    doubts = [] if recognised or landmarks_s else [NO_CECUM]
    if verdict is Verdict.ADEQUATE and adequate.mean() < AGREEMENT:
        landmark = _deciding_landmark(scorer, placements.best, placements.plausible[~adequate])
        doubts.append(
            f"Only {int(adequate.mean() * 100)}% of plausible landmark placements are adequate: "
            f"check the {landmark}."
        )
    if verdict is Verdict.ADEQUATE and doubts:
        verdict = Verdict.INDETERMINATE
    return ColonoscopyFindings(
        verdict=verdict,
        reasons=reasons + doubts or [ALL_CLEAN],
        borderline=hangs_on_a_threshold(segments),
        total=total(segments),
        segments=segments,
        cecum="given" if landmarks_s else "recognised" if recognised else "unknown",
        landmarks=_landmarks(placements, given=bool(landmarks_s), recognised=recognised),
        withdrawal_s=round(np.ptp(placements.best), 3) if recognised or landmarks_s else None,
        **facts,
    )


def unscored(reason: str, **facts: Any) -> ColonoscopyFindings:
    nothing = SegmentScore(score=None, range=None, start_s=None, end_s=None, rule=reason)
    return ColonoscopyFindings(
        verdict=Verdict.INDETERMINATE,
        reasons=[reason],
        total=None,
        segments=dict.fromkeys(Segment, nothing),
        cecum="unknown",
        **facts,
    )


def _with_range(segment: SegmentScore, others: NDArray[np.int64]) -> SegmentScore:
    others = others[others != NO_SCORE]
    if segment.score is None or not len(others):
        return segment
    low, high = np.quantile(others, INTERVAL, method="nearest").tolist()
    return segment.model_copy(update={"range": (min(low, segment.score), max(high, segment.score))})


def hangs_on_a_threshold(segments: dict[Segment, SegmentScore]) -> bool:
    plainly_dirty = any(
        each.score is not None and each.score < ADEQUATE_SCORE and not each.borderline
        for each in segments.values()
    )
    return not plainly_dirty and any(each.borderline for each in segments.values())


def _deciding_landmark(scorer: _Scorer, best: NDArray, doubtful: NDArray) -> str:
    """The one whose confirmation would make the most doubtful placements adequate."""

    def settled(landmark: int) -> int:
        confirmed = doubtful.copy()
        confirmed[:, landmark] = best[landmark]
        return sum(min(scorer.scores(np.sort(each))) >= ADEQUATE_SCORE for each in confirmed)

    return LANDMARK_NAMES[max(range(len(LANDMARK_NAMES)), key=settled)]


def _landmarks(placements: Placements, given: bool, recognised: bool) -> dict[Segment, Landmark]:
    earliest, latest = np.quantile(placements.plausible, INTERVAL, axis=0)
    start = "recognised" if recognised else "assumed"
    return {
        name: Landmark.model_validate(
            {
                "time_s": round(time_s, 3),
                "earliest_s": round(min(earliest[n], time_s), 3),
                "latest_s": round(max(latest[n], time_s), 3),
                "source": "given" if given else "estimated" if n else start,
            }
        )
        for n, (name, time_s) in enumerate(zip(Segment, placements.best, strict=False))
    }
