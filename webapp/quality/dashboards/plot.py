"""Marks on two axes, as SVG elements for quality/chart.html."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from math import ceil, floor, log10

from django.utils.safestring import SafeString

LEFT, RIGHT, TOP, BOTTOM = 66, 542, 14, 226  # within the template's view box

Point = tuple[float, float]
Range = tuple[float, float]


def round_numbers(low: float, high: float) -> list[float]:
    """About five whole ticks that span the range."""
    rough = max((high - low) / 5, 1)
    unit = 10 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = floor(low / step)
    return [n * step for n in range(first, max(ceil(high / step), first + 1) + 1)]


@dataclass
class Plot:
    summary: str  # for those who cannot see it
    x_title: str
    y_title: str
    x_range: Range
    y_ticks: Sequence[float]
    y_unit: str = ""
    shapes: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)  # words by style

    def __post_init__(self) -> None:
        for tick in self.y_ticks:
            self.level(tick, "grid")
            self.write((self.x_range[0], tick), f"{tick:,}{self.y_unit}", "end", (-6, 4))

    def place(self, point: Point) -> Point:
        """What lies beyond an axis is drawn on it."""
        x, y = point
        (left, right), low, high = self.x_range, self.y_ticks[0], self.y_ticks[-1]
        across, up = (x - left) / (right - left), min(max((y - low) / (high - low), 0), 1)
        return LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP)

    def write(self, point: Point, words: str, style: str, shift: Point = (0, 0)) -> None:
        x, y = self.place(point)
        place = f'x="{x + shift[0]:.1f}" y="{y + shift[1]:.1f}"'
        self.texts.append(f'<text class="{style}" {place}>{escape(words)}</text>')

    def x_tick(self, x: float, words: str) -> None:
        self.write((x, self.y_ticks[0]), words, "middle", (0, 17))

    def line(self, points: Iterable[Point], style: str, hint: str = "") -> None:
        path = " ".join("{:.1f},{:.1f}".format(*self.place(point)) for point in points)
        if path:
            self._draw(style, f"M{path}", hint)

    def level(self, y: float, style: str) -> None:
        self.line([(x, y) for x in self.x_range], style)

    def bar(self, x: float, width: float, height: float, style: str, hint: str) -> None:
        left, right = x - width / 2, x + width / 2
        self.line([(left, 0), (left, height), (right, height), (right, 0)], style, hint)

    def dot(self, point: Point, style: str, hint: str, radius: float = 3.5) -> None:
        x, y = self.place(point)
        arc = f"a{radius:.1f},{radius:.1f} 0 1 0"
        path = f"M{x - radius:.1f},{y:.1f}{arc} {2 * radius:.1f},0{arc} {-2 * radius:.1f},0"
        self._draw(style, path, hint)

    def triangle(self, point: Point, style: str, hint: str) -> None:
        x, y = self.place(point)
        self._draw(style, f"M{x:.1f},{y + 6:.1f}l-6,-10h12z", hint)

    def marks(self) -> SafeString:
        return SafeString("".join([*self.shapes, *self.texts]))

    def _draw(self, style: str, path: str, hint: str) -> None:
        title = hint and f"<title>{escape(hint)}</title>"
        self.shapes.append(f'<path class="{style}" d="{path}">{title}</path>')
