"""What the plausible readings of one colonoscopy agree on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE, Gap, Question, SegmentScore, Verdict
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.colonoscopy.landmarks import Placements
from ml.scoring.colonoscopy.questions import doubtful_views
from ml.scoring.colonoscopy.readings import NO_SCORE, Judge, fails
from ml.scoring.colonoscopy.segment_rule import apply_rule, is_borderline
from ml.scoring.colonoscopy.view_scores import draw_scores, plain_scores
from ml.scoring.reasons import about
from ml.scoring.segments import TOO_LITTLE_SEEN
from ml.track import Track

AGREEMENT = 0.9
INTERVAL = ((1 - AGREEMENT) / 2, (1 + AGREEMENT) / 2)
DIRTY_RUN = "It holds a sustained dirty run, which no clean view makes up for."
BLIND = "A long stretch of it has no picture in which stool would show."


class Assessment:
    def __init__(
        self, track: Track, inspection: Inspection, judge: Judge, placements: Placements
    ) -> None:
        self._track, self._inspection, self._judge = track, inspection, judge
        self.placements = placements
        self.span_s = float(placements.best[0]), float(placements.best[-1])
        self._drawn = draw_scores(judge.views, len(placements.plausible))
        self._plain = plain_scores(judge.views)
        self._strict = judge.strictly(self._drawn, placements.plausible)
        self._lenient = judge.leniently(self._drawn, placements.plausible)

    def verdict(self) -> Verdict:
        return _agreed(self._strict, self._lenient)

    def segments(self) -> list[SegmentScore]:
        return [self._segment(n) for n in range(len(self.placements.best) - 1)]

    def holds_without(self, gaps: Sequence[Gap]) -> bool:
        """Whether it is adequate even if what is missing was dirty."""
        if not gaps:
            return True
        if any(gap.length_s is None for gap in gaps):
            return False
        missing_s = sum(gap.length_s or 0 for gap in gaps)
        return _is_adequate(self._judge.strictly(self._drawn, self.placements.plausible, missing_s))

    def poor_to_the_end(self) -> bool:
        return bool(self._judge.poor_to_the_end(self._drawn).mean() >= AGREEMENT)

    def questions(self) -> list[Question]:
        best, plausible = self.placements.best, self.placements.plausible
        questions = doubtful_views(self._judge, self._drawn, plausible, self._plain)
        if len(best) > 2 and np.ptp(plausible, axis=0).any():
            at_best = np.broadcast_to(best, plausible.shape)
            strict = self._judge.strictly(self._drawn, at_best)
            settled = _agreed(strict, self._judge.leniently(self._drawn, at_best))
            if settled is not Verdict.INDETERMINATE or not questions:
                questions.append(about("flexures", float(best[1]), self.span_s[1]))
        return questions

    def _segment(self, position: int) -> SegmentScore:
        """By the network's own reading, with the range of the plausible ones."""
        judge, best = self._judge, self.placements.best[np.newaxis]
        start_s, end_s = best[0, position : position + 2].tolist()
        inside = judge.members(best)[position][0]
        seen = inside & ~judge.blind
        counts = np.bincount(self._plain[seen], judge.weights[seen], minlength=4)
        frames = self._inspection.counted[self._track.between(start_s, end_s)]
        facts = {
            "start_s": round(start_s, 3),
            "end_s": round(end_s, 3),
            "usable_frames": int(frames.sum()),
            "views": 0 if judge.by_time else int(judge.counts[seen].sum()),
            "shares": tuple(counts / counts.sum()) if counts.any() else None,
        }
        if (
            judge.strictly(self._plain[np.newaxis], best)[0, position] == NO_SCORE
            or not counts.any()
        ):
            return SegmentScore(score=None, range=None, rule=TOO_LITTLE_SEEN, **facts)
        unit = "usable frames" if judge.by_time else "views"
        ruling = apply_rule(counts, judge.rules.zero_share, judge.rules.one_share, unit)
        score, rule, borderline = ruling.score, ruling.reason, is_borderline(counts, judge.rules)
        dirty = (self._plain < ADEQUATE_SCORE) & ~judge.blind
        if (judge.sustained(dirty[np.newaxis])[0] & inside).any():
            borderline = False
            if score >= ADEQUATE_SCORE:
                score, rule = 1, DIRTY_RUN
        if (inside & judge.blind).any():
            rule = f"{rule} {BLIND}"
        low = _quantile(self._strict[:, position], INTERVAL[0], score)
        high = _quantile(self._lenient[:, position], INTERVAL[1], score)
        return SegmentScore(
            score=score,
            automatic_score=score,
            range=(min(low, score), max(high, score)),
            rule=rule,
            borderline=borderline,
            **facts,
        )


def _is_adequate(strict: NDArray[np.int64]) -> bool:
    return bool((strict.min(axis=1) >= ADEQUATE_SCORE).mean() >= AGREEMENT)


def _agreed(strict: NDArray[np.int64], lenient: NDArray[np.int64]) -> Verdict:
    if _is_adequate(strict):
        return Verdict.ADEQUATE
    is_dirty = fails(lenient).any(axis=1).mean() >= AGREEMENT
    return Verdict.INADEQUATE if is_dirty else Verdict.INDETERMINATE


def _quantile(scores: NDArray[np.int64], share: float, default: int) -> int:
    scores = scores[scores != NO_SCORE]
    return int(np.quantile(scores, share, method="nearest")) if len(scores) else default
