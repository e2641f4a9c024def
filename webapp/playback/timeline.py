"""The geometry of a study's curve. Frames are pooled into columns, so its size is fixed.

Boxes and labels are in percent of the plot. Paths are in columns across and 0 to 100 down.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ml.capsule.cc_clear import CLIP_S
from ml.capsule.curve import BAND_EDGES, bands
from ml.findings import CapsuleFindings, Findings
from ml.track import Track
from ml.windows import moving_average, runs
from webapp.wording import clock

COLUMNS = 400
ROUND_STEPS_S = (2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 86400)
NARROWEST_LABELLED = {"segment": 9, "clip": 1.5}


@dataclass(frozen=True)
class Box:
    """An interval along one axis."""

    start: float
    size: float
    label: str = ""
    score: int | None = None
    title: str = ""

    @property
    def middle(self) -> float:
        return round(self.start + self.size / 2, 2)


@dataclass(frozen=True)
class Timeline:
    columns: int
    window: str  # of the moving average
    bands: list[Box]  # down the plot
    line: str
    spread: str  # from the worst frame of each column to the best
    stack: list[tuple[int, str]]  # score and area of the colour bar, in the order to paint
    segments: list[Box]
    unscored: list[Box]  # before and after the segments
    unusable: list[Box]
    stuck: list[Box]
    clips: list[Box]
    ticks: list[Box]


def draw_timeline(track: Track, findings: Findings) -> Timeline:
    duration_s = max(track.duration_s, 1e-3)
    if isinstance(findings, CapsuleFindings):
        values, scores = track.visibility.astype(float), bands(track.visibility)
        edges = np.array([0, *BAND_EDGES, 1])
        labels = [f"{100 * low:.0f}\N{EN DASH}{high:.0%}" for low, high in pairwise(edges)]
        stuck = [(stretch.start_s, stretch.end_s) for stretch in findings.stuck]
        clips = findings.clips
    else:
        values, scores = track.scores.astype(float), track.scores
        edges, stuck, clips = np.arange(5) - 0.5, [], []
        labels = [f"BBPS {score}" for score in range(4)]

    def down(value: NDArray) -> NDArray:
        return 100 * (edges[-1] - value) / np.ptp(edges)

    def across(start_s: float, end_s: float) -> tuple[float, float]:
        start, end = (100 * min(time_s / duration_s, 1) for time_s in (start_s, end_s))
        return round(start, 2), round(end - start, 2)

    window_s = _round_step(duration_s / 100)
    average = moving_average(track.time_s, values, track.usable, window_s)
    column_edges_s = np.linspace(0, duration_s, COLUMNS + 1)
    line, low, high = np.full((3, COLUMNS), np.nan)
    shares = np.zeros((COLUMNS, 4))
    for column, frames in enumerate(_frames_by_column(track, column_edges_s)):
        if (seen := track.usable[frames]).any():
            low[column], high[column] = values[frames][seen].min(), values[frames][seen].max()
            shares[column] = np.bincount(scores[frames][seen], minlength=4) / len(seen)
    if (drawn := ~np.isnan(low)).any():
        middles_s = (column_edges_s[:-1] + column_edges_s[1:]) / 2
        line[drawn] = np.interp(middles_s[drawn], track.time_s[track.usable], average[track.usable])

    is_stuck = np.zeros(COLUMNS, bool)
    for start_s, end_s in stuck:
        is_stuck |= (column_edges_s[1:] > start_s) & (column_edges_s[:-1] < end_s)
    spans = {
        name: (each.start_s, each.end_s, each.score)
        for name, each in (findings.segments or {}).items()
        if each.start_s is not None and each.end_s is not None
    }
    scored = [time_s for span in spans.values() for time_s in span[:2]] or [0, duration_s]
    outside = [across(0, min(scored)), across(max(scored), duration_s)]
    return Timeline(
        columns=COLUMNS,
        window=f"{window_s} s" if window_s < 60 else f"{window_s // 60} min",
        bands=[
            Box(round(top, 2), round(bottom - top, 2), labels[score], score)
            for score, (bottom, top) in enumerate(pairwise(down(edges).tolist()))
        ],
        line=_line(down(line)),
        spread=_area(down(high), down(low)),
        stack=[(n, _steps(100 - 100 * shares.cumsum(axis=1)[:, n])) for n in (3, 2, 1, 0)],
        segments=[
            _scored_box("segment", across(start_s, end_s), score, f"{name.capitalize()} colon")
            for name, (start_s, end_s, score) in spans.items()
        ],
        unscored=[Box(*box, "Not scored" if box[1] >= 9 else "") for box in outside if box[1] > 0],
        unusable=_stretches(shares.sum(axis=1) < 0.5),
        stuck=_stretches(is_stuck),
        clips=[
            _scored_box("clip", across(n * CLIP_S, (n + 1) * CLIP_S), score, f"Clip {n + 1}")
            for n, score in enumerate(clips)
        ],
        ticks=[
            Box(across(time_s, time_s)[0], 0, clock(time_s))
            for time_s in range(0, int(duration_s * 0.98) + 1, _round_step(duration_s / 8))
        ],
    )


def _round_step(at_least_s: float) -> int:
    return next((step for step in ROUND_STEPS_S if step >= at_least_s), round(at_least_s))


def _frames_by_column(track: Track, edges_s: NDArray) -> Iterable[slice]:
    """The frames on show during each column; none in a gap."""
    shown_until_s = np.maximum.accumulate(track.time_s + track.span_s)
    firsts = np.searchsorted(shown_until_s, edges_s[:-1] + 1e-4)
    return map(slice, firsts, np.searchsorted(track.time_s, edges_s[1:] - 1e-4))


def _scored_box(kind: str, place: tuple[float, float], score: int | None, name: str) -> Box:
    shown = "no score" if score is None else str(score)
    brief = "\N{EN DASH}" if score is None else shown
    label = f"{name.split()[0]} {brief}" if kind == "segment" else brief
    fits = place[1] >= NARROWEST_LABELLED[kind]
    return Box(*place, label if fits else "", score, f"{name}: {shown}")


def _stretches(flags: NDArray[np.bool_]) -> list[Box]:
    width = 100 / COLUMNS
    return [Box(first * width, (last + 1 - first) * width) for first, last in runs(flags)]


def _points(columns: Iterable[int], heights: NDArray) -> str:
    return " ".join(f"{column}.5,{round(heights[column], 1):g}" for column in columns)


def _line(heights: NDArray) -> str:
    return "".join(
        f"M{_points(range(first, last + 1), heights)}h0" for first, last in runs(~np.isnan(heights))
    )


def _area(tops: NDArray, bottoms: NDArray) -> str:
    return "".join(
        f"M{_points(range(first, last + 1), tops)} {_points(range(last, first - 1, -1), bottoms)}Z"
        for first, last in runs(~np.isnan(tops))
    )


def _steps(tops: NDArray) -> str:
    rounded = np.rint(tops).astype(int)
    changes = np.flatnonzero(np.diff(rounded, prepend=100))
    return "M0,100" + "".join(f"H{at}V{rounded[at]}" for at in changes) + f"H{COLUMNS}V100Z"
