"""Figures on a page: their wording, their charts, and the links to their studies."""

from datetime import datetime
from html import escape
from typing import Any
from urllib.parse import urlencode

from django import template
from django.template import Context
from django.urls import resolve, reverse
from django.utils.safestring import SafeString

from ml.findings import Verdict
from webapp.accounts.roles import may_open
from webapp.quality import charts, wording
from webapp.quality.figures.adequacy import Adequacy, Standing
from webapp.quality.selection import Group
from webapp.quality.subsets import OUTCOMES, Outcome

TABS = {
    "quality": "Preparation",
    "quality-scores": "Scores",
    "quality-withdrawal": "Withdrawal",
    "quality-agreement": "Model",
    "quality-delivery": "Delivery",
    "quality-signature": "Signature",
    "quality-targets": "Targets",
    "quality-endoscopists": "Names",
    "quality-import": "Import",
}

register = template.Library()
for words in (
    wording.rate,
    wording.rates,
    wording.decimal,
    wording.decimals,
    wording.duration,
    wording.label,
    wording.bands,
):
    register.filter(words)
for chart in (
    charts.trend,
    charts.funnel,
    charts.segment_bars,
    charts.total_bars,
    charts.time_bars,
    charts.time_trend,
    charts.bland_altman,
):
    register.filter(chart)


@register.simple_tag(takes_context=True)
def behind(context: Context, count: int, group: Group, *only: str, **narrowed: Any) -> str:
    """A number of studies, as a link to them. See `BehindForm` for the arguments."""
    if not count:
        return SafeString('<span class="quiet">0</span>')
    pairs = [*(("only", name) for name in only), *narrowed.items()]
    if group.dimension:
        pairs += [("dimension", group.dimension), ("name", group.name)]
    address = escape(context["behind_address"] + urlencode(pairs))
    return SafeString(f'<a href="{address}">{count:,}</a>')


@register.filter
def share_of(count: int, n: int) -> str:
    return wording.rate(count / n if n else None)


@register.filter
def seconds_since(end: datetime | None, start: datetime) -> float | None:
    return max((end - start).total_seconds(), 0) if end else None


@register.filter
def newest_first(months: list[Group]) -> list[Group]:
    return months[::-1]


@register.filter
def flagged_first(rows: list[Adequacy]) -> list[Adequacy]:
    return sorted(
        rows, key=lambda row: (not row.standing.is_flag, row.standing is Standing.TOO_FEW)
    )


@register.filter
def beside(first: Any, second: Any) -> list[tuple[Any, Any]]:
    return list(zip(first, second, strict=True))


@register.filter
def outcome_at(index: int) -> Outcome:
    return OUTCOMES[index]


@register.simple_tag
def verdict_names() -> list[str]:
    return [verdict.value for verdict in Verdict]


@register.simple_tag(takes_context=True)
def tabs(context: Context) -> list[tuple[str, str]]:
    """The address and name of each page that this user may open."""
    pages = [(reverse(name), label) for name, label in TABS.items()]
    return [page for page in pages if may_open(context["user"], resolve(page[0]).func)]
