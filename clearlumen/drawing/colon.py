"""The colon as the examiner faces the patient, with the score of each segment."""

from typing import NamedTuple

from clearlumen.drawing.svg import INK, band, document, element, text
from ml.findings import Findings, Segment, SegmentScore


class Shape(NamedTuple):
    path: str
    score_at: tuple[int, int]
    label_at: tuple[int, int]
    anchor: str


# The transverse colon is drawn last, over the two flexures.
SHAPES = {
    Segment.LEFT: Shape(
        "M167 48V84C167 112 140 112 124 104S98 104 98 120", (167, 70), (149, 72), "end"
    ),
    Segment.RIGHT: Shape("M25 102C22 86 23 70 23 50", (23, 70), (41, 72), "start"),
    Segment.TRANSVERSE: Shape(
        "M23 36C23 14 46 14 62 20S114 28 132 18S167 10 167 34", (95, 24), (95, 48), "middle"
    ),
}
UNSCORED = SegmentScore(score=None, range=None, start_s=None, end_s=None)


def colon_svg(findings: Findings) -> str:
    segments = findings.segments or dict.fromkeys(Segment, UNSCORED)
    label = "".join(_in_words(name, each) for name, each in segments.items())
    drawn = (_segment(name, segments[name], shape) for name, shape in SHAPES.items())
    return document(190, 132, label, *drawn, class_="colon")


def _range(segment: SegmentScore) -> str:
    low, high = segment.range or (0, 0)
    return f"{low} to {high}" if low != high else ""


def _in_words(name: Segment, segment: SegmentScore) -> str:
    score = "no score" if segment.score is None else segment.score
    doubt = f", range {_range(segment)}" if _range(segment) else ""
    return f"{name.capitalize()} colon: {score}{doubt}. "


def _segment(name: Segment, segment: SegmentScore, shape: Shape) -> str:
    (x, y), (label_x, label_y) = shape.score_at, shape.label_at
    score = "" if segment.score is None else str(segment.score)
    bowel = {"d": shape.path, "class_": "bowel", "stroke": band(segment.score)}
    outline = element(
        "g",
        element("path", d=shape.path, stroke="#fff", stroke_width=25),
        element("path", **bowel, stroke_width=20),
        element("path", **bowel, stroke_width=23, stroke_dasharray="0.01 12.9"),  # the haustra
        fill="none",
        stroke_linecap="round",
    )
    return element(
        "g",
        outline,
        element("circle", cx=x, cy=y, r=9, fill="#fff"),
        text(score or "\N{EN DASH}", x, y + 5, 14, INK, text_anchor="middle", font_weight=700),
        text(name.capitalize(), label_x, label_y, 11, text_anchor=shape.anchor),
        text(
            _range(segment),
            label_x,
            label_y + 13,
            11,
            INK,
            text_anchor=shape.anchor,
            font_weight=700,
        ),
        class_=f"s{score}",
    )
