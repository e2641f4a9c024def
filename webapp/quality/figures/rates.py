"""An indicator's rate, and every study that is not in it."""

from enum import StrEnum
from typing import Any

from ml.evaluation import control_limits
from ml.findings import Value
from webapp.quality.figures.proportion import Proportion
from webapp.quality.indicators import UNSIGNED, Indicator, Outcome, Rules
from webapp.quality.selection import Dimension, Group
from webapp.quality.study_table import Facts, Small, StudyTable, one_if
from webapp.quality.targets import Target, Targets

WARNING_LEVEL, ALARM_LEVEL = 0.95, 0.998


class Standing(StrEnum):
    TOO_FEW = "too few cases"
    CLEARLY_BELOW = "clearly below target"
    BELOW = "below target"
    REVIEW = "depends on reviews"
    CONSISTENT = "consistent with target"
    ABOVE = "above target"
    NO_TARGET = "no target"

    @property
    def is_flag(self) -> bool:
        return self in (Standing.CLEARLY_BELOW, Standing.BELOW)


class Tally(Value):
    n: int
    unsigned: int


class Rate(Group):
    studies: Tally
    outcomes: dict[Outcome, Tally]  # they add up to `studies`
    rate: Proportion  # those that met the indicator, among those that met or missed it
    unsigned: int  # among the rate's n
    open: int  # undecided: a review, or for a recall its due date, will bring them into the rate
    left_out: int  # all the others
    lowest: float | None  # the rate if all open ones miss
    highest: float | None  # or meet
    standing: Standing


class RateFigures(Value):
    indicator: Indicator
    target: Target | None
    overall: Rate
    months: list[Rate]
    groups: list[Rate]


def facts_of(indicator: Indicator) -> Facts:
    return {indicator.value: Small(indicator.rules.index), "unsigned": one_if(UNSIGNED)}


def rate_figures(
    study_table: StudyTable, by: Dimension, indicator: Indicator, targets: Targets
) -> RateFigures:
    rules, target = indicator.rules, targets.of(indicator)

    def rows(by: Dimension | None) -> list[Rate]:
        shape = len(rules.outcomes), 2
        tables = study_table.counts(by, shape, study_table[indicator], study_table["unsigned"])
        groups = zip(study_table.groups(by), tables.tolist(), strict=True)
        return [_rate(group, table, rules, target) for group, table in groups]

    return RateFigures(
        indicator=indicator,
        target=target,
        overall=rows(None)[0],
        months=rows(Dimension.MONTH),
        groups=rows(by),
    )


def _rate(
    group: dict[str, Any], table: list[list[int]], rules: Rules, target: Target | None
) -> Rate:
    outcomes = {
        outcome: Tally(n=others + unsigned, unsigned=unsigned)
        for outcome, (others, unsigned) in zip(rules.outcomes, table, strict=True)
    }
    studies = Tally(n=sum(map(sum, table)), unsigned=sum(unsigned for _, unsigned in table))
    rate = Proportion.of(outcomes[rules.met].n, sum(outcomes[each].n for each in rules.rated))
    waiting = (outcomes[each] for each in rules.undecided)
    undecided = sum(each.unsigned if rules.awaits_review else each.n for each in waiting)
    possible = rate.n + undecided
    return Rate(
        **group,
        studies=studies,
        outcomes=outcomes,
        rate=rate,
        unsigned=sum(outcomes[each].unsigned for each in rules.rated),
        open=undecided,
        left_out=studies.n - possible,
        lowest=rate.count / possible if possible else None,
        highest=(rate.count + undecided) / possible if possible else None,
        standing=standing(rate.count, rate.n, undecided, target) if target else Standing.NO_TARGET,
    )


def standing(met: int, n: int, undecided: int, target: Target) -> Standing:
    """A flag, or praise, must hold however the undecided studies turn out."""
    if n < target.minimum_cases:
        return Standing.TOO_FEW
    possible = n + undecided
    floor, ceiling = control_limits(target.share, possible, WARNING_LEVEL)
    highest = (met + undecided) / possible
    if highest < control_limits(target.share, possible, ALARM_LEVEL)[0]:
        return Standing.CLEARLY_BELOW
    if highest < floor:
        return Standing.BELOW
    if met / possible < floor:
        return Standing.REVIEW
    return Standing.ABOVE if met / possible > ceiling else Standing.CONSISTENT
