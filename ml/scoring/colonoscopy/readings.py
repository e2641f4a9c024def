"""Score the segments under many readings at once.

A reading is one placement of the landmarks and one score for each view. Each is judged twice. To
be adequate it must pass strictly, with all that was not seen taken as dirty. To be inadequate it
must fail leniently, with all that may have been washed off left out.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ml.bundles.manifest import ColonoscopyRules
from ml.findings import ADEQUATE_SCORE
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.colonoscopy.segment_rule import rule_scores
from ml.scoring.colonoscopy.views import SUSTAINED_S, SUSTAINED_VIEWS, View
from ml.scoring.segments import enough_seen
from ml.scoring.windows import running_total
from ml.track import Track

NO_SCORE = -1
LONGEST_WASH_S = 30.0  # of progress; a longer dirty run is more than one place
CLEAN_AGAIN_S = 10.0  # of progress; less is only a clean patch in a dirty stretch

Flags = NDArray[np.bool_]
Scores = NDArray[np.int8]  # a row for each reading, and a column for each view
Edges = NDArray[np.float64]  # a row for each reading: the segments' starts, then the end


class Judge:
    def __init__(
        self,
        track: Track,
        inspection: Inspection,
        views: Sequence[View],
        rules: ColonoscopyRules,
        by_time: bool,
        given_s: Sequence[float] = (),
    ) -> None:
        self.views, self.rules, self.by_time = views, rules, by_time
        self._time_s = track.time_s
        self._seen_s = running_total(inspection.live_s * inspection.counted)
        self.start_s = np.array([view.start_s for view in views])
        self.counts = np.array([view.count for view in views], np.int16)
        self.blind = np.array([view.blind for view in views], bool)
        self.weights = np.array([v.usable_s if by_time else v.weight for v in views], np.float32)
        self._certain = np.array([view.certain for view in views], bool)
        self._live_s = np.array([view.live_s for view in views])
        self._progress_s = running_total(np.array([view.progress_s for view in views]))
        self._given_part = np.searchsorted(given_s, self.start_s + 1e-3)

    def strictly(self, scores: Scores, edges: Edges, missing_s: float = 0) -> NDArray[np.int64]:
        """Each segment's score. `missing_s` may lie in any of them."""
        scores = np.where(self.blind, np.int8(1), scores)
        weights = np.broadcast_to(self.weights * ~self.blind, scores.shape)
        usual_s = self._progress_s[-1] / max(self.counts.sum(), 1)
        missing_views = np.ceil(missing_s / max(usual_s, 1))
        missing = missing_s if self.by_time else missing_views
        sustained = self.sustained(scores < ADEQUATE_SCORE)
        sustained |= missing_views >= SUSTAINED_VIEWS or missing_s >= SUSTAINED_S
        return self._segment_scores(scores, weights, sustained, edges, missing)

    def leniently(self, scores: Scores, edges: Edges) -> NDArray[np.int64]:
        left_out = self.blind | self.washable(scores)
        dirty = (scores < ADEQUATE_SCORE) & ~left_out
        found = self._segment_scores(scores, self.weights * ~left_out, self.sustained(dirty), edges)
        # One brief dirty view alone fails no segment.
        firm = dirty * np.where(self._certain | (self._live_s >= SUSTAINED_S), 2, 1).astype(np.int8)
        alone = np.column_stack([(firm * inside).sum(axis=1) < 2 for inside in self.members(edges)])
        return np.where(alone & (found != NO_SCORE), np.maximum(found, ADEQUATE_SCORE), found)

    def members(self, edges: Edges) -> list[Flags]:
        """For each segment, which views lie in it."""
        after = [self.start_s >= edge[:, np.newaxis] - 1e-3 for edge in edges.T]
        return [begun & ~ended for begun, ended in pairwise(after)]

    def sustained(self, dirty: Flags) -> Flags:
        """The views that lie amid a dirty run, so its tip may cross a flexure harmlessly."""
        counts = np.pad(dirty * self.counts, ((0, 0), (1, 1)))
        return dirty & (counts[:, :-2] + counts[:, 1:-1] + counts[:, 2:] >= SUSTAINED_VIEWS)

    def washable(self, scores: Scores) -> Flags:
        """Dirty, and soon followed by clean mucosa that may be the same place."""
        count, clean = len(self.views), (scores >= ADEQUATE_SCORE) & ~self.blind
        clean_until = _next(~clean)
        lasts_s = self._progress_s[clean_until] - self._progress_s[:-1]
        following = _next(clean & ((lasts_s >= CLEAN_AGAIN_S) | (clean_until == count)))
        soon = self._progress_s[following] - self._progress_s[:-1] <= LONGEST_WASH_S
        return (
            (scores < ADEQUATE_SCORE)
            & ~self._certain
            & (soon | (following == np.arange(count) + 1))
            & (np.append(self._given_part, -1)[following] == self._given_part)
        )

    def poor_to_the_end(self, scores: Scores) -> Flags:
        """Most of the last third of the views is dirty, and most of the last moments."""
        dirty = (scores < ADEQUATE_SCORE) & ~self.blind
        later = self.counts[::-1].cumsum()[::-1] - self.counts
        last_third = self.counts * (later < max(self.counts.sum() / 3, SUSTAINED_VIEWS))
        begins_s = np.maximum(self._progress_s, self._progress_s[-1] - SUSTAINED_S)
        last_moments = np.diff(begins_s)
        return (
            (dirty @ last_third >= max(last_third.sum() / 2, SUSTAINED_VIEWS))
            & (dirty @ last_moments > last_moments.sum() / 2)
            & dirty[:, -2:].any(axis=1)
        )

    def _segment_scores(
        self, scores: Scores, weights: NDArray, sustained: Flags, edges: Edges, zeros: float = 0
    ) -> NDArray[np.int64]:
        at_each = [weights * (scores == score) for score in range(4)]
        found = []
        for inside in self.members(edges):
            counts = np.column_stack([(each * inside).sum(axis=1) for each in at_each])
            counts[:, 0] += zeros
            ruled = rule_scores(counts.astype(float), self.rules.zero_share, self.rules.one_share)
            ruled = np.where((sustained & inside).any(axis=1), np.minimum(ruled, 1), ruled)
            found.append(np.where(inside.any(axis=1), ruled, NO_SCORE))
        seen_s = np.diff(self._seen_s[np.searchsorted(self._time_s, edges - 1e-3)], axis=1)
        return np.where(enough_seen(seen_s), np.column_stack(found), NO_SCORE)


def _next(flags: Flags) -> NDArray[np.intp]:
    """For each view, the first one from there on that is flagged, or else their number."""
    positions = np.where(flags, np.arange(flags.shape[1]), flags.shape[1])
    return np.minimum.accumulate(positions[:, ::-1], axis=1)[:, ::-1]


def fails(segment_scores: NDArray[np.int64]) -> Flags:
    return (segment_scores != NO_SCORE) & (segment_scores < ADEQUATE_SCORE)
