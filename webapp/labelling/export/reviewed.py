"""Which frames of a signed colonoscopy are exported, and what its review says of each."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE, ColonoscopyFindings, Corrections, Segment
from ml.scoring import counted_places
from ml.track import Track
from ml.video import Mask
from webapp.labelling.choosing import within_body
from webapp.labelling.signed import scores_of, spans_of

Cells = dict[str, object]
Labels = Iterator[tuple[int, Cells]]  # by place in the track

FRAMES_PER_STRETCH = 3
CECUM_WITHIN_S = 1
REGIONS = {
    "right": "cecum|ascending",
    "transverse": "transverse",
    "left": "descending|sigmoid|rectum",
}
# Washing says nothing of a single frame, and what is not colon may show a face.
MARK_LABELS: dict[str, Cells] = {
    "ileum": {"site": "lower-gi", "region": "not-cecum"},
    "therapy": {"therapy": "yes"},
}
EXPERT, WEAK = {"label_kind": "expert"}, {"label_kind": "model-labelled"}


def reviewed_frames(
    track: Track, findings: ColonoscopyFindings, corrections: Corrections
) -> dict[int, Cells]:
    """Only a frame that a segment's score rests on, and that has no answer, inherits that score."""
    counted = counted_places(track, findings, corrections) >= 0
    shown = within_body(track)
    unmarked = shown & track.usable & ~track.within(corrections.marks)
    seen: dict[int, Cells] = defaultdict(lambda: dict(EXPERT))
    for row, cells in (
        *_answered(track, corrections, unmarked),
        *_cecum(track, findings, corrections, unmarked),
    ):
        seen[row] |= cells
    typical = unmarked & counted & ~track.within(corrections.answers)
    weak = (*_marked(track, corrections, shown), *_typical(track, findings, corrections, typical))
    return dict(sorted(({row: WEAK | cells for row, cells in weak} | seen).items()))


def _answered(track: Track, corrections: Corrections, among: Mask) -> Labels:
    """A view is one place, so one frame stands for it. The last answer about it counts."""
    for answer in reversed(corrections.answers):
        view = track.within([answer])
        if isinstance(answer.score, int):
            for row in _spread(np.flatnonzero(among & view), 1):
                yield row, {"usable": "yes", "bbps": answer.score}
        among = among & ~view


def _cecum(
    track: Track, findings: ColonoscopyFindings, corrections: Corrections, among: Mask
) -> Labels:
    """To move a flexure says nothing of the cecum."""
    is_vouched_for = corrections.cecum_s is not None or corrections.cecum_confirmed
    if is_vouched_for and findings.cecum != "unknown" and Segment.RIGHT in findings.landmarks:
        distance_s = np.abs(track.time_s - findings.landmarks[Segment.RIGHT].time_s)
        row = int(np.where(among, distance_s, math.inf).argmin())
        if among[row] and distance_s[row] <= CECUM_WITHIN_S:
            yield row, {"site": "lower-gi", "region": "cecum"}


def _marked(track: Track, corrections: Corrections, shown: Mask) -> Labels:
    """The reviewer marked the stretch, and need not have looked at these frames of it."""
    for mark in corrections.marks:
        if cells := MARK_LABELS.get(mark.kind):
            others = [each for each in corrections.marks if each.kind != mark.kind]
            own = shown & track.usable & track.within([mark]) & ~track.within(others)
            yield from ((row, cells) for row in _spread(np.flatnonzero(own)))


def _typical(
    track: Track, findings: ColonoscopyFindings, corrections: Corrections, among: Mask
) -> Labels:
    """A dirty segment need be dirty only in its worst frames, and a clean one may have some."""
    scores = scores_of(findings)
    for segment, (start_s, end_s) in spans_of(findings).items():
        if segment not in scores:
            continue
        is_dirty = scores[segment] < ADEQUATE_SCORE
        cells: Cells = {"bbps": "0-1" if is_dirty else "2-3"}
        if corrections.landmarks_s:
            cells["region"] = REGIONS[segment]
        rows = np.flatnonzero(among & track.between(start_s, end_s))
        worst_first = rows[np.argsort(track.bbps[rows] @ np.arange(4), kind="stable")]
        fifth = math.ceil(len(rows) / 5)
        typical = np.sort(worst_first[:fifth] if is_dirty else worst_first[2 * fifth :])
        yield from ((row, cells) for row in _spread(typical))


def _spread(rows: NDArray[np.intp], count: int = FRAMES_PER_STRETCH) -> list[int]:
    return [int(part[len(part) // 2]) for part in np.array_split(rows, count) if len(part)]
