"""Tables with a row for each endoscopist, month or the like, and the links from their counts.

A report has 10,000 such cells, and a template would take a second over them. Only a row's name
and a link's address hold text from outside, and both are escaped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any
from urllib.parse import quote_plus, urlencode

from django.utils.safestring import SafeString

from webapp.quality.figures.agreement import AgreementFigures
from webapp.quality.figures.rates import Rate, RateFigures, Standing
from webapp.quality.figures.scores import SUMMED_PARTS, Distribution, ScoreFigures
from webapp.quality.figures.times import UNTIMED, TimeFigures, Timing
from webapp.quality.selection import Group
from webapp.quality.wording import decimal, decimals, duration, label, rate, rates


class Link:
    """Writes a number of a group's studies as a link to them. `DrilldownForm` has the arguments."""

    def __init__(self, address: str, group: Group) -> None:
        named = f"dimension={group.dimension}&name={quote_plus(group.name)}&"
        self._address = escape(address + named if group.dimension else address)

    def __call__(self, count: int, *only: str, **narrowed: Any) -> str:
        if not count:
            return '<span class="quiet">0</span>'
        return f'<a href="{self._address}{_query(*only, **narrowed)}">{count:,}</a>'


@lru_cache(maxsize=1024)
def _query(*only: str, **narrowed: Any) -> str:
    return escape(urlencode({"only": only, **narrowed}, doseq=True))


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[Any, Link], str]  # its HTML, for a row
    style: str = ""
    span: str = ""  # a title that it shares with its neighbours


def body(columns: Sequence[Column], rows: Sequence[Group], address: str) -> SafeString:
    cells = [(f'<td class="{c.style}">' if c.style else "<td>", c.cell) for c in columns]
    html = []
    for row in rows:
        link = Link(address, row)
        filled = "".join([f"{start}{cell(row, link)}</td>" for start, cell in cells])
        html.append(f'<tr><th scope="row">{escape(label(row))}</th>{filled}</tr>\n')
    return SafeString("".join(html))


def standing(standing: Standing) -> SafeString:
    words = standing.capitalize()
    if standing.is_flag:
        words = f'<span class="flagged"><span aria-hidden="true">▼ </span>{words}</span>'
    return SafeString(words)


def possible_rate(row: Rate) -> str:
    return f"{rate(row.lowest)} to {rate(row.highest)}" if row.open else rate(row.lowest)


def rate_columns(found: RateFigures) -> list[Column]:
    rules = found.indicator.rules
    rated, undecided, left_out = (rules.prefix + each for each in ("rated", "open", "left-out"))
    judged = Column("Standing", lambda row, _: standing(row.standing), "words")
    unsigned = Column("Unsigned in n", lambda row, link: link(row.unsigned, rated, "unsigned"))
    return [
        Column(rules.met.label, lambda row, link: link(row.rate.count, rules.met)),
        Column("n", lambda row, link: link(row.rate.n, rated)),
        Column("Rate", lambda row, _: rate(row.rate.value), "main"),
        Column("95% interval", lambda row, _: rates(row.rate.interval)),
        *([judged] if found.target else []),
        *([unsigned] if rules.awaits_review else []),
        Column("Undecided", lambda row, link: link(row.open, undecided)),
        Column("Possible rate", lambda row, _: possible_rate(row)),
        Column("Others left out", lambda row, link: link(row.left_out, left_out)),
    ]


def score_columns(scale: ScoreFigures) -> list[Column]:
    def mean(part: Distribution) -> str:
        return decimal(part.mean) + (f"<small>n = {part.n:,}</small>" if part.unscored else "")

    def mean_column(n: int) -> Column:
        title = scale.overall.parts[n].part.label
        return Column(title, lambda row, _: mean(row.parts[n]), span="Mean score")

    scored = "scored", scale.procedure
    return [
        Column("Studies", lambda row, link: link(row.n, *scored)),
        Column("Unsigned", lambda row, link: link(row.unsigned, *scored, "unsigned")),
        *map(mean_column, range(len(scale.overall.parts))),
    ]


def agreement_columns(scale: AgreementFigures) -> list[Column]:
    compared = "compared", scale.procedure
    missed, bias = "Inadequate, yet called adequate", "Bland-Altman, of the total"

    def missed_studies(row: Any, link: Link) -> str:
        dirty = {"verdict": "inadequate"}
        passed = link(row.missed.count, *compared, **dirty, automatic_verdict="adequate")
        return f"{passed} of {link(row.missed.n, *compared, **dirty)}"

    def kappa_column(n: int) -> Column:
        title = scale.overall.all_parts[n].part.label
        return Column(title, lambda row, _: decimal(row.all_parts[n].kappa.value), span="Kappa")

    of_verdicts = [
        Column("Signed", lambda row, link: link(row.n, *compared)),
        Column("Studies", missed_studies, span=missed),
        Column("Share", lambda row, _: rate(row.missed.value), "main", missed),
        Column("95% interval", lambda row, _: rates(row.missed.interval), span=missed),
    ]
    of_scores = [
        *map(kappa_column, range(len(SUMMED_PARTS) + bool(scale.overall.whole.n))),
        Column("n", lambda row, link: link(row.parts[-1].n, *compared, part="total"), span=bias),
        Column("Bias", lambda row, _: decimal(row.bias and row.bias.mean), span=bias),
        Column("Limits", lambda row, _: decimals(row.bias and row.bias.limits), span=bias),
    ]
    return of_verdicts + of_scores if any(part.n for part in scale.overall.parts) else of_verdicts


def time_columns(found: TimeFigures) -> list[Column]:
    timed = {"timing": found.timing}
    unsigned = Column("Unsigned in n", lambda row, link: link(row.unsigned, "unsigned", **timed))
    whole = Column(
        "By version 0.2 in n",
        lambda row, link: link(row.whole_withdrawals, "whole-withdrawal", **timed),
    )
    return [
        Column("n", lambda row, link: link(row.n, **timed)),
        *([whole] if found.overall.whole_withdrawals else []),
        *([] if found.timing is Timing.SIGNATURE else [unsigned]),
        Column("Median", lambda row, _: duration(row.median_s), "main"),
        Column("Mean", lambda row, _: duration(row.mean_s)),
        Column("Nine in ten within", lambda row, _: duration(row.ninetieth_s)),
        Column(found.clock.untimed, lambda row, link: link(row.untimed, **timed, band=UNTIMED)),
    ]
