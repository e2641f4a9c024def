"""The adequate-preparation rate, and every study that is not in it."""

from enum import StrEnum
from typing import Any

from ml.evaluation import control_limits
from ml.findings import Value
from webapp.quality.figures.proportion import Proportion
from webapp.quality.selection import Dimension, Group
from webapp.quality.study_table import Small, StudyTable, one_if
from webapp.quality.subsets import OUTCOME_INDEX, OUTCOMES, RATED, UNDECIDED, UNSIGNED, Outcome
from webapp.quality.targets import Targets

WARNING_LEVEL, ALARM_LEVEL = 0.95, 0.998
FACTS = {"outcome": Small(OUTCOME_INDEX), "unsigned": one_if(UNSIGNED)}


class Standing(StrEnum):
    TOO_FEW = "too few cases"
    CLEARLY_BELOW = "clearly below target"
    BELOW = "below target"
    REVIEW = "depends on reviews"
    CONSISTENT = "consistent with target"
    ABOVE = "above target"

    @property
    def is_flag(self) -> bool:
        return self in (Standing.CLEARLY_BELOW, Standing.BELOW)


class Tally(Value):
    n: int
    unsigned: int


class Adequacy(Group):
    studies: Tally
    outcomes: dict[Outcome, Tally]  # they add up to `studies`
    rate: Proportion  # adequate, among adequate and inadequate
    unsigned: int  # among the rate's n
    open: int  # unsigned and indeterminate: a review may yet bring them into the rate
    left_out: int  # all the others
    lowest: float | None  # the rate if all open ones prove inadequate
    highest: float | None  # or adequate
    standing: Standing


class AdequacyFigures(Value):
    overall: Adequacy
    months: list[Adequacy]
    groups: list[Adequacy]


def adequacy_figures(study_table: StudyTable, by: Dimension, targets: Targets) -> AdequacyFigures:
    def rows(by: Dimension | None) -> list[Adequacy]:
        tables = study_table.counts(
            by, (len(OUTCOMES), 2), study_table["outcome"], study_table["unsigned"]
        )
        groups = zip(study_table.groups(by), tables.tolist(), strict=True)
        return [_adequacy(group, table, targets) for group, table in groups]

    return AdequacyFigures(overall=rows(None)[0], months=rows(Dimension.MONTH), groups=rows(by))


def _adequacy(group: dict[str, Any], table: list[list[int]], targets: Targets) -> Adequacy:
    outcomes = {
        outcome: Tally(n=others + unsigned, unsigned=unsigned)
        for outcome, (others, unsigned) in zip(OUTCOMES, table, strict=True)
    }
    studies = Tally(n=sum(map(sum, table)), unsigned=sum(unsigned for _, unsigned in table))
    rate = Proportion.of(outcomes[Outcome.ADEQUATE].n, sum(outcomes[each].n for each in RATED))
    undecided = sum(outcomes[each].unsigned for each in UNDECIDED)
    possible = rate.n + undecided
    return Adequacy(
        **group,
        studies=studies,
        outcomes=outcomes,
        rate=rate,
        unsigned=sum(outcomes[each].unsigned for each in RATED),
        open=undecided,
        left_out=studies.n - possible,
        lowest=rate.count / possible if possible else None,
        highest=(rate.count + undecided) / possible if possible else None,
        standing=standing(rate.count, rate.n, undecided, targets),
    )


def standing(adequate: int, n: int, undecided: int, targets: Targets) -> Standing:
    """A flag, or praise, must hold however the undecided studies turn out."""
    if n < targets.minimum_cases:
        return Standing.TOO_FEW
    target, possible = targets.adequate_share, n + undecided
    floor, ceiling = control_limits(target, possible, WARNING_LEVEL)
    highest = (adequate + undecided) / possible
    if highest < control_limits(target, possible, ALARM_LEVEL)[0]:
        return Standing.CLEARLY_BELOW
    if highest < floor:
        return Standing.BELOW
    if adequate / possible < floor:
        return Standing.REVIEW
    return Standing.ABOVE if adequate / possible > ceiling else Standing.CONSISTENT
