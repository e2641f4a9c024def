"""The whole recording from left to right: a colonoscopy's scores, or a capsule's visibility."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clearlumen.drawing.svg import BANDS, INK, LINE, QUIET, band, document, element, ink_on, text
from clearlumen.drawing.typesetting import typeset
from clearlumen.wording import clock, named_segments
from ml.findings import CapsuleFindings, Findings, Stretch
from ml.scoring.capsule.cc_clear import CLIP_S
from ml.scoring.capsule.curve import BAND_EDGES
from ml.scoring.windows import runs
from ml.track import Track

WIDTH, HEIGHT = 1000, 250
LEFT, RIGHT = 70, 966
PARTS_TOP, PARTS_HEIGHT = 22, 26  # the row that names the segments
TOP, BOTTOM = 54, 194
COLUMNS = 300
SIZE = 14  # of the type
LETTER_WIDTH = 0.6 * SIZE  # on the wide side, since a label is left out where it may not fit
MOST_TICKS = 10
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
MISSING = "#5b3fa8"


@dataclass(frozen=True)
class Axis:
    duration_s: float
    columns: int

    def x(self, time_s: float) -> float:
        return LEFT + (RIGHT - LEFT) * min(float(time_s) / self.duration_s, 1)

    def column_x(self, column: float) -> float:
        return self.x(column / self.columns * self.duration_s)

    def totals(self, track: Track, values: NDArray) -> NDArray[np.float64]:
        """The sum in each column, of the frames whose middle lies in it."""
        middle = (track.time_s + track.span_s / 2) / self.duration_s
        column = (middle * self.columns).astype(int).clip(0, self.columns - 1)
        return np.bincount(column, values, self.columns).astype(np.float64)

    def box(self, start_s: float, end_s: float, top: float, height: float, **style: object) -> str:
        left = self.x(start_s)
        return element("rect", x=left, y=top, width=self.x(end_s) - left, height=height, **style)


def timeline_svg(findings: Findings, track: Track, left_out: Sequence[Stretch] = ()) -> str:
    """`left_out` are the stretches that a reviewer marked. They are faded like the insertion."""
    duration_s = max(findings.duration_s, track.duration_s, 1e-3)
    # A column holds two frames or more, or uneven timing would leave stripes.
    columns = int(np.clip(duration_s / max(2 * float(np.median(track.span_s)), 1e-3), 1, COLUMNS))
    axis, unscored = (
        Axis(duration_s, columns),
        [*_outside_the_colon(findings, duration_s), *left_out],
    )
    if isinstance(findings, CapsuleFindings):
        title, scale = "Visible mucosa through the recording", "CC-Clear"
        plot = [*_visibility(axis, track), *_faded(axis, unscored), *_capsule_parts(axis, findings)]
    else:
        title, scale = "Share of the frames at each score through the recording", "BBPS"
        plot = [*_scores(axis, track), *_faded(axis, unscored), *_segments(axis, findings)]
        if findings.cecum_s is not None:
            plot.append(_marker(axis, findings.cecum_s, "Cecum"))
    gaps = list(_gaps(axis, findings))
    key = [(colour, f"{scale} {score}") for score, colour in enumerate(BANDS)]
    key += [(LINE, "No usable frame"), *([(MISSING, "Missing")] if gaps else [])]
    notes = "Faded: not scored" if unscored else ""
    background = element("rect", width=WIDTH, height=HEIGHT, fill="#fff")
    return document(
        WIDTH, HEIGHT, title, background, *plot, *gaps, *_ticks(axis), *_key(key, notes)
    )


def timeline_png(findings: Findings, track: Track) -> bytes:
    layout = Path(__file__).with_suffix(".typ")
    return typeset(layout, {"timeline": timeline_svg(findings, track)}, "png")


def _y(share: float) -> float:
    return BOTTOM - float(share) * (BOTTOM - TOP)


def _scores(axis: Axis, track: Track) -> Iterator[str]:
    """Shares are stacked and not averaged, so that a short dirty run still shows."""
    yield axis.box(0, axis.duration_s, TOP, BOTTOM - TOP, fill=LINE)
    frames = np.maximum(axis.totals(track, np.ones(len(track))), 1)
    for score in reversed(range(len(BANDS))):
        shares = axis.totals(track, track.usable & (track.scores <= score)) / frames
        steps = (f"V{_y(share):.1f}H{axis.column_x(n):.1f}" for n, share in enumerate(shares, 1))
        yield element("path", d=f"M{LEFT} {BOTTOM}{''.join(steps)}V{BOTTOM}Z", fill=BANDS[score])
    yield from _y_axis("Share of frames", (0, 0.5, 1))


def _visibility(axis: Axis, track: Track) -> Iterator[str]:
    """The mean of each column's usable frames, over the four bands."""
    for colour, low, high in zip(BANDS, (0, *BAND_EDGES), (*BAND_EDGES, 1), strict=True):
        yield axis.box(0, axis.duration_s, _y(high), _y(low) - _y(high), fill=colour, opacity=0.35)
    frames = axis.totals(track, track.usable)
    means = axis.totals(track, track.visibility * track.usable) / np.maximum(frames, 1)
    for first, last in runs(frames == 0):
        left, right = axis.column_x(first), axis.column_x(last + 1)
        yield element("rect", x=left, y=TOP, width=right - left, height=BOTTOM - TOP, fill=LINE)
    for first, last in runs(frames > 0):
        points = [(first, means[first]), *((n + 0.5, means[n]) for n in range(first, last + 1))]
        points.append((last + 1, means[last]))
        curve = " ".join(f"{axis.column_x(n):.1f},{_y(mean):.1f}" for n, mean in points)
        yield element(
            "polyline",
            points=curve,
            fill="none",
            stroke=INK,
            stroke_width=2,
            stroke_linejoin="round",
        )
    yield from _y_axis("Mucosa visible", (0, *BAND_EDGES))


def _y_axis(title: str, shares: Sequence[float]) -> Iterator[str]:
    turned = f"rotate(-90 14 {_y(0.5)})"
    yield text(title, 14, _y(0.5), SIZE, text_anchor="middle", transform=turned)
    for share in shares:
        yield text(f"{share:.0%}", LEFT - 6, _y(share) + 5, SIZE, text_anchor="end")


def _outside_the_colon(findings: Findings, duration_s: float) -> list[Stretch]:
    """The insertion or the small bowel, and what follows the end."""
    colon = findings.colon if isinstance(findings, CapsuleFindings) else None
    parts = [colon] if colon else named_segments(findings).values()
    times_s = [s for each in parts for s in (each.start_s, each.end_s) if s is not None]
    outside = [(0, min(times_s)), (max(times_s), duration_s)] if times_s else []
    return [Stretch(start_s=start, end_s=end) for start, end in outside if end - start >= 1]


def _faded(axis: Axis, stretches: Sequence[Stretch]) -> Iterator[str]:
    for each in stretches:
        yield axis.box(each.start_s, each.end_s, TOP, BOTTOM - TOP, fill="#fff", opacity=0.7)


def _segments(axis: Axis, findings: Findings) -> Iterator[str]:
    if not (segments := named_segments(findings)):
        yield _part(axis, 0, axis.duration_s, "All that was seen", findings.score)
    for name, each in segments.items():
        if each.start_s is not None and each.end_s is not None:
            yield _part(axis, each.start_s, each.end_s, f"{name.capitalize()} colon", each.score)


def _capsule_parts(axis: Axis, findings: CapsuleFindings) -> Iterator[str]:
    if findings.segments:
        yield from _segments(axis, findings)
    else:
        for n, score in enumerate(findings.clips):
            yield _part(axis, n * CLIP_S, (n + 1) * CLIP_S, f"Clip {n + 1}", score)
    if findings.colon:
        yield _marker(axis, findings.colon.start_s, "Start of the colon")
    elif not findings.segments:
        yield text("Score of each 10 minutes", LEFT, 15, SIZE)


def _part(axis: Axis, start_s: float, end_s: float, name: str, score: int | None) -> str:
    left, right = axis.x(start_s), axis.x(end_s)
    digit = "\N{EN DASH}" if score is None else str(score)
    labels = (f"{name}: {digit}", f"{name.removesuffix(' colon')}: {digit}", digit)
    label = next((each for each in labels if len(each) * LETTER_WIDTH < right - left), "")
    box = axis.box(start_s, end_s, PARTS_TOP, PARTS_HEIGHT, fill=band(score), stroke="#fff")
    style = {"text_anchor": "middle", "font_weight": 700}
    return box + text(label, (left + right) / 2, PARTS_TOP + 18, SIZE, ink_on(score), **style)


def _marker(axis: Axis, time_s: float, name: str) -> str:
    x, label = axis.x(time_s), f"{name}, {clock(time_s)}"
    fits = x + len(label) * LETTER_WIDTH < WIDTH
    line = element("path", d=f"M{x:.1f} 2V{BOTTOM}", stroke=INK, stroke_width=1.5)
    anchor, shift = ("start", 6) if fits else ("end", -6)
    return line + text(label, x + shift, 15, SIZE, INK, text_anchor=anchor)


def _gaps(axis: Axis, findings: Findings) -> Iterator[str]:
    """A capsule's time runs on through a gap. A colonoscopy's videos are laid end to end."""
    for gap in findings.gaps:
        if gap.start_s is not None:
            length_s = (gap.length_s or 0) if isinstance(findings, CapsuleFindings) else 0
            left = axis.x(gap.start_s) - 2
            width = axis.x(gap.start_s + length_s) + 2 - left
            yield element("rect", x=left, y=TOP, width=width, height=BOTTOM - TOP, fill=MISSING)


def _ticks(axis: Axis) -> Iterator[str]:
    wide_enough = (step for step in TICK_STEPS_S if axis.duration_s / step <= MOST_TICKS)
    for time_s in range(0, int(axis.duration_s) + 1, next(wide_enough, int(axis.duration_s))):
        yield element("path", d=f"M{axis.x(time_s):.1f} {BOTTOM}v5", stroke=QUIET)
        yield text(clock(time_s), axis.x(time_s), BOTTOM + 20, SIZE, text_anchor="middle")


def _key(entries: Sequence[tuple[str, str]], note: str) -> Iterator[str]:
    x, y = float(LEFT), HEIGHT - 8
    for colour, label in entries:
        yield element("rect", x=x, y=y - 12, width=14, height=14, fill=colour)
        yield text(label, x + 19, y, SIZE)
        x += 32 + len(label) * LETTER_WIDTH
    yield text(note, RIGHT, y, SIZE, text_anchor="end")
