"""The charts. Each has a table beside it that holds the same numbers."""

from collections.abc import Iterator, Sequence
from math import ceil, sqrt

import numpy as np

from ml.evaluation import control_limits
from webapp.quality import wording
from webapp.quality.dashboards.plot import Plot, round_numbers
from webapp.quality.figures.agreement import Agreement
from webapp.quality.figures.rates import ALARM_LEVEL, WARNING_LEVEL, Rate, RateFigures, Standing
from webapp.quality.figures.scores import Part, Scores
from webapp.quality.figures.times import DAY, HOUR, MINUTE, TimeFigures, Timing
from webapp.quality.selection import Group
from webapp.quality.targets import Targets

MONTH_TICKS = 6


def _rates_plot(
    summary: str, x_title: str, x_range: tuple[float, float], rows: Sequence[Rate], of: RateFigures
) -> Plot:
    # A handful of cases may not stretch the axis until the rest is unreadable.
    judged = [row for row in rows if row.standing is not Standing.TOO_FEW] or rows
    ceiling = of.target.percent if of.target else 100
    lowest = min([ceiling - 10, *(100 * (row.lowest or 0) - 2 for row in judged)])
    rules, ticks = of.indicator.rules, round_numbers(max(lowest, 0), 100)
    plot = Plot(f"{rules.title}: {summary}", x_title, rules.met.label, x_range, ticks, "%")
    if of.target:
        plot.level(of.target.percent, "target")
        plot.legend["target"] = f"Target {of.target.percent:g}%"
    return plot


def _mark(plot: Plot, x: float, row: Rate) -> None:
    point = x, 100 * (row.rate.value or 0)
    hint = f"{wording.label(row)}: {wording.rate(row.rate.value)} of {row.rate.n:,}"
    hint += "" if row.standing is Standing.NO_TARGET else f", {row.standing}"
    if row.standing.is_flag:
        plot.triangle(point, "flag", hint)
        plot.legend["flag"] = "Below target"
    elif row.standing is Standing.TOO_FEW:
        plot.dot(point, "hollow", hint)
        plot.legend["hollow"] = "Too few cases"
    else:
        plot.dot(point, "dot", hint)


def _month_places(months: Sequence[Group]) -> tuple[list[int], tuple[float, float]]:
    """Months without studies leave one gap, however many they are."""
    serial = [12 * int(month.name[:4]) + int(month.name[5:]) for month in months]
    places = np.minimum(np.diff(serial, prepend=serial[0]), 2).cumsum().tolist()
    return places, (-0.5, places[-1] + 0.5)


def _month_ticks(plot: Plot, places: list[int], months: Sequence[Group]) -> None:
    step = ceil(len(months) / MONTH_TICKS)
    for x, month in zip(places[::step], months[::step], strict=True):
        plot.x_tick(x, wording.label(month))


def trend(found: RateFigures) -> Plot | None:
    if not (rated := [month for month in found.months if month.rate.n]):
        return None
    places, x_range = _month_places(rated)
    plot = _rates_plot("the rate of each month", "", x_range, rated, found)
    _month_ticks(plot, places, rated)
    plot.legend["interval"] = "95% interval"
    for x, month in zip(places, rated, strict=True):
        plot.line([(x, 100 * end) for end in month.rate.interval or ()], "interval")
    plot.line([(x, 100 * (m.rate.value or 0)) for x, m in zip(places, rated, strict=True)], "trace")
    for x, month in zip(places, rated, strict=True):
        _mark(plot, x, month)
    return plot


def funnel(found: RateFigures) -> Plot | None:
    target, rated = found.target, [group for group in found.groups if group.rate.n]
    if not (target and rated):
        return None
    ticks = round_numbers(0, max(group.rate.n for group in rated))
    summary = f"a funnel plot of the rate of each {rated[0].dimension} against its number of cases"
    plot = _rates_plot(summary, "Cases", (0, ticks[-1]), rated, found)
    for tick in ticks:
        plot.x_tick(tick, f"{tick:,}")
    for level, style in ((WARNING_LEVEL, "near"), (ALARM_LEVEL, "far")):
        plot.legend[style] = f"{100 * level:g}% limits"
        sizes = np.geomspace(1, ticks[-1], 80).tolist()
        for side in (0, 1):
            wall = [(n, 100 * control_limits(target.share, n, level)[side]) for n in sizes]
            plot.line(wall, style)
    for group in rated:
        _mark(plot, group.rate.n, group)
    return plot


def segment_bars(scores: Scores) -> Plot | None:
    if not (parts := [each for each in scores.parts if each.n and each.part is not Part.TOTAL]):
        return None
    ticks = round_numbers(0, max(100 * max(each.counts) / each.n for each in parts))
    summary = "The share of studies at each score, for each segment"
    plot = Plot(summary, "", "Studies", (-1, 5 * len(parts) - 1), ticks, "%")
    for index, each in enumerate(parts):
        for score, count in enumerate(each.counts):
            hint = f"{each.part.label} {score}: {count:,} of {each.n:,}"
            plot.bar(5 * index + score, 0.85, 100 * count / each.n, f"column s{score}", hint)
            plot.x_tick(5 * index + score, str(score))
        plot.write((5 * index + 1.5, 0), each.part.label, "middle strong", (0, 36))
    return plot


def _histogram(summary: str, x_title: str, counts: Sequence[int]) -> Plot:
    plot = Plot(summary, x_title, "Studies", (0, len(counts)), round_numbers(0, max(counts)))
    for index, count in enumerate(counts):
        plot.bar(index + 0.5, 0.9, count, "column", f"{count:,}")
    return plot


def total_bars(scores: Scores) -> Plot | None:
    total = next(each for each in scores.parts if each.part is Part.TOTAL)
    if not total.n:
        return None
    plot = _histogram("The number of studies at each total score", "Total score", total.counts)
    for score in range(Part.TOTAL.size):
        plot.x_tick(score + 0.5, str(score))
    return plot


def time_bars(times: TimeFigures) -> Plot | None:
    if not times.overall.n:
        return None
    title = times.clock.title
    plot = _histogram(f"{title}: the number of studies in each band", title, times.overall.bands)
    for index, start_s in enumerate(times.band_starts_s):
        plot.x_tick(index, wording.duration(start_s))
    return plot


def time_trend(times: TimeFigures, targets: Targets) -> Plot | None:
    """Guidelines judge withdrawal by its mean. A few late studies would swamp a turnaround's."""
    if not (months := [month for month in times.months if month.n]):
        return None
    is_withdrawal = times.timing is Timing.WITHDRAWAL
    name, target_s = (
        ("Mean", MINUTE * targets.withdrawal_minutes) if is_withdrawal else ("Median", 0)
    )
    seconds = [(month.mean_s if is_withdrawal else month.median_s) or 0 for month in months]
    longest = max(target_s, *seconds)
    units = ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes"))
    size, unit = next((each for each in units if longest > 2 * each[0]), (1, "seconds"))
    places, x_range = _month_places(months)
    summary = f"{times.clock.title}: the {name.lower()} of each month"
    plot = Plot(summary, "", f"{name}, {unit}", x_range, round_numbers(0, 1.05 * longest / size))
    _month_ticks(plot, places, months)
    if is_withdrawal:
        plot.level(target_s / size, "target")
        plot.legend["target"] = f"Target {targets.withdrawal_minutes:g} min"
    plot.line([(x, each / size) for x, each in zip(places, seconds, strict=True)], "trace")
    for x, each, month in zip(places, seconds, months, strict=True):
        hint = f"{wording.label(month)}: {wording.duration(each)}, n = {month.n:,}"
        plot.dot((x, each / size), "dot", hint)
    return plot


def bland_altman(agreement: Agreement) -> Plot | None:
    if not (bias := agreement.bias):
        return None
    pairs = list(_pairs(agreement.parts[-1].confusion))
    reach = max(
        *(abs(automatic - signed) for signed, automatic, _ in pairs), *map(abs, bias.limits)
    )
    summary = "Bland-Altman plot of the automatic total against the signed total"
    ticks = round_numbers(-reach - 0.5, reach + 0.5)
    plot = Plot(summary, "Mean of the two totals", "Automatic minus signed", (-0.5, 9.5), ticks)
    for score in range(Part.TOTAL.size):
        plot.x_tick(score, str(score))
    most = max(count for *_, count in pairs)
    for signed, automatic, count in pairs:
        hint = f"Signed {signed}, automatic {automatic}: {count:,}"
        point = (signed + automatic) / 2, automatic - signed
        plot.dot(point, "bubble", hint, 2.5 + 10 * sqrt(count / most))
    plot.level(bias.mean, "target")
    for limit in bias.limits:
        plot.level(limit, "near")
    plot.legend = {"target": "Bias", "near": "95% limits of agreement"}
    return plot


def _pairs(confusion: list[list[int]]) -> Iterator[tuple[int, int, int]]:
    for signed, row in enumerate(confusion):
        yield from ((signed, automatic, count) for automatic, count in enumerate(row) if count)
