"""Group frames into views, so that each place counts once, as it looked after washing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE, Answer
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.windows import runs
from ml.track import Track

SUSTAINED_VIEWS = 3
SUSTAINED_S = 15.0
AFTER_WASHING_S = 2.0  # of clean mucosa, at the end of a view
SURELY_CLEAN = 0.2  # the probability of a score below 2
LONGEST_UNUSABLE_S = 90.0  # of travel in blur, red-out or narrow-band light
WHOLE_VIEW_S = 0.8
LOOP_S = 4.0


@dataclass(frozen=True)
class View:
    start_s: float
    end_s: float
    shown_from_s: float  # from here to its end is what a reviewer needs to see
    telling_s: float  # its most typical frame
    rows: NDArray[np.intp]  # the frames of the track that it is scored from
    probabilities: NDArray[np.float64]  # of BBPS 0 to 3
    usable_s: float  # freezes included
    live_s: float
    progress_s: float
    count: int = 1  # stool that fills the picture may be several places
    blind: bool = False  # a long stretch in which stool would not have shown
    answered: bool = False  # a reviewer has seen it
    certain: bool = False

    @property
    def weight(self) -> float:
        """A glimpse between unusable frames is less than a place, and is easily misread."""
        return self.count * min(round(self.usable_s / WHOLE_VIEW_S, 3), 1)


def find_views(
    track: Track, inspection: Inspection, cuts_s: Sequence[float], answers: Sequence[Answer] = ()
) -> list[View]:
    """From the first cut to the last. No view spans a cut."""
    views: list[View] = []
    for first, end in pairwise(np.searchsorted(track.time_s, np.subtract(cuts_s, 1e-3))):
        rows = first + np.flatnonzero(inspection.counted[first:end])
        places = np.split(rows, np.flatnonzero(np.diff(inspection.place[rows])) + 1)
        views += [_view(track, inspection, place) for place in places if len(place)]
        views += _blind_views(track, inspection, first, end)
    answered = (_answered(view, answers) for view in sorted(views, key=lambda view: view.start_s))
    return [view for view in answered if view]


def _view(track: Track, inspection: Inspection, rows: NDArray[np.intp]) -> View:
    live = rows[~inspection.frozen[rows]]
    scored = live if len(live) else rows[:1]
    filled_s = inspection.live_s[rows] @ inspection.filled[rows]
    # A long way through stool cannot be told from standing still, so it is never washed away.
    last = scored[track.span_s[scored][::-1].cumsum()[::-1] <= AFTER_WASHING_S + 1e-3]
    before, after = (track.bbps[part, :ADEQUATE_SCORE].sum(axis=1) for part in (scored, last))
    count = max(1, int(filled_s / SUSTAINED_S * SUSTAINED_VIEWS + 1e-3))
    if count < SUSTAINED_VIEWS and after.max() < SURELY_CLEAN < before.mean():
        scored, count = last, 1
    probabilities = track.bbps[scored].mean(axis=0, dtype=np.float64)
    typical = scored[np.abs(track.bbps[scored] - probabilities).sum(axis=1).argmin()]
    end_s = float(track.time_s[rows[-1]] + track.span_s[rows[-1]])
    return View(
        start_s=float(track.time_s[rows[0]]),
        end_s=end_s,
        shown_from_s=max(float(track.time_s[rows[0]]), float(track.time_s[scored[-1]]) - LOOP_S),
        telling_s=float(track.time_s[typical]),
        rows=scored,
        probabilities=probabilities,
        usable_s=float(track.span_s[rows].sum()),
        live_s=float(inspection.live_s[rows].sum()),
        progress_s=float(inspection.progress_s[rows].sum()),
        count=count,
    )


def _blind_views(track: Track, inspection: Inspection, first: int, end: int) -> Iterator[View]:
    """What was passed unseen may be dirty."""
    strange = np.zeros(len(track), bool) if track.bowel is None else track.bowel < 0.5
    strange_s = track.span_s * (strange & ~inspection.marked)
    for begin, last in runs(~inspection.counted[first:end]):
        rows = slice(first + begin, first + last + 1)
        progress_s = float(inspection.progress_s[rows].sum())
        if strange_s[rows].sum() >= SUSTAINED_S or progress_s >= LONGEST_UNUSABLE_S:
            start_s = float(track.time_s[rows][0])
            end_s = float(track.time_s[rows][-1] + track.span_s[rows][-1])
            yield View(
                start_s=start_s,
                end_s=end_s,
                shown_from_s=start_s,
                telling_s=(start_s + end_s) / 2,
                rows=np.zeros(0, np.intp),
                probabilities=np.full(4, 1 / 4),
                usable_s=end_s - start_s,
                live_s=end_s - start_s,
                progress_s=progress_s,
                count=SUSTAINED_VIEWS,
                blind=True,
            )


def _answered(view: View, answers: Sequence[Answer]) -> View | None:
    """An answer holds for the views that end in its stretch. None if this one was washed off."""
    given = [each.score for each in answers if each.start_s + 0.01 < view.end_s < each.end_s + 0.01]
    if not given:
        return view
    if (score := given[-1]) == "washed":
        return None
    if score == "cannot-tell":
        return replace(view, answered=True)
    count = view.count if score < ADEQUATE_SCORE else 1
    known = np.eye(4)[score]
    return replace(view, probabilities=known, count=count, blind=False, answered=True, certain=True)
