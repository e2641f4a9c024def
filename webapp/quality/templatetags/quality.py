"""Figures on a page: their wording, their charts, and the links to their studies."""

from datetime import datetime
from typing import Any

from django import template
from django.template import Context
from django.urls import resolve, reverse
from django.utils.safestring import SafeString

from ml.findings import Verdict
from webapp.accounts.roles import may_open
from webapp.quality import wording
from webapp.quality.dashboards import breakdowns, charts
from webapp.quality.figures.rates import Rate, Standing
from webapp.quality.indicators import Indicator, Outcome
from webapp.quality.selection import Group

TABS = {
    "quality": "Preparation",
    "quality-scores": "Scores",
    "quality-intubation": "Cecum",
    "quality-withdrawal": "Withdrawal",
    "quality-repeats": "Repeats",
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
    wording.bands,
    breakdowns.standing,
    breakdowns.possible_rate,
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
for columns in (
    breakdowns.rate_columns,
    breakdowns.score_columns,
    breakdowns.agreement_columns,
    breakdowns.time_columns,
):
    register.simple_tag(columns)


@register.simple_tag(takes_context=True)
def studies_link(context: Context, count: int, group: Group, *only: str, **narrowed: Any) -> str:
    return SafeString(breakdowns.Link(context["studies_address"], group)(count, *only, **narrowed))


@register.inclusion_tag("quality/breakdown.html", takes_context=True)
def breakdown(
    context: Context,
    topic: str,
    columns: list[breakdowns.Column],
    rows: list[Group],
    heading: str = "h2",
) -> dict[str, Any]:
    body = breakdowns.body(columns, rows, context["studies_address"])
    titles = {"topic": topic, "by": rows[0].dimension, "heading": heading}
    return {"columns": columns, "body": body, "size": len(rows), **titles}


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
def flagged_first(rows: list[Rate]) -> list[Rate]:
    places = {Standing.CLEARLY_BELOW: 0, Standing.BELOW: 1, Standing.TOO_FEW: 3}
    return sorted(rows, key=lambda row: places.get(row.standing, 2))


@register.filter
def beside(first: Any, second: Any) -> list[tuple[Any, Any]]:
    return list(zip(first, second, strict=True))


@register.filter
def outcome_at(index: int) -> Outcome:
    return Indicator.PREPARATION.rules.outcomes[index]


@register.simple_tag
def verdict_names() -> list[str]:
    return [verdict.value for verdict in Verdict]


@register.simple_tag(takes_context=True)
def tabs(context: Context) -> list[tuple[str, str]]:
    """The address and name of each page that this user may open."""
    pages = [(reverse(name), label) for name, label in TABS.items()]
    return [page for page in pages if may_open(context["user"], resolve(page[0]).func)]
