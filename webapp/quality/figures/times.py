"""Withdrawal time, and the time from receipt to delivery and to signature."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Case, FloatField, Func, Q, When
from django.db.models.functions import Cast, Coalesce, Greatest

from ml.evaluation import Array
from ml.findings import Value
from webapp.quality.indicators import COLONOSCOPY, HAS_RESULT, UNSIGNED
from webapp.quality.selection import Dimension, Group
from webapp.quality.study_table import Facts, StudyTable, one_if
from webapp.quality.subsets import SCORED, WHOLE_WITHDRAWAL
from webapp.studies.models import Origin

MINUTE, HOUR, DAY = 60, 3600, 86400
UNTIMED, _NOT_AMONG = -1, -2


class _Epoch(Func):
    """A time in seconds from some fixed moment."""

    template = "DATE_PART('epoch', %(expressions)s)"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(JULIANDAY(%(expressions)s) * 86400)")


class Timing(StrEnum):
    WITHDRAWAL = "withdrawal"
    DELIVERY = "delivery"
    SIGNATURE = "signature"


@dataclass(frozen=True)
class Clock:
    title: str
    untimed: str  # what it means for a study to have no time
    among: Q
    column: str
    seconds: Any
    band_starts_s: list[int]

    @property
    def milliseconds(self) -> Case:
        # The clocks of two machines may differ by more than a quick step takes.
        rounded = Func(Greatest(self.seconds, 0.0) * 1000.0, function="ROUND")
        return Case(
            When(~self.among, then=_NOT_AMONG),
            When(**{self.column: None}, then=UNTIMED),
            default=Cast(rounded, BigIntegerField()),
            output_field=BigIntegerField(),
        )


CLOCKS = {
    Timing.WITHDRAWAL: Clock(
        "Withdrawal time",
        "Cecum unconfirmed",
        SCORED & COLONOSCOPY,
        "withdrawal_s",
        Coalesce("inspection_s", "withdrawal_s"),  # the targets are for looking, not for therapy
        [MINUTE * minutes for minutes in (0, 4, 6, 8, 10, 12, 15, 20)],
    ),
    # Other studies are sent only when somebody asks, and nobody is due to sign a pulled archive.
    Timing.DELIVERY: Clock(
        "Receipt to delivery",
        "Not delivered",
        HAS_RESULT & Q(origin=Origin.PUSHED),
        "delivered_at",
        _Epoch("delivered_at") - _Epoch("received_at"),
        [0, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, DAY],
    ),
    Timing.SIGNATURE: Clock(
        "Receipt to signature",
        "Unsigned",
        HAS_RESULT & ~Q(origin=Origin.PULLED),
        "signed_at",
        _Epoch("signed_at") - _Epoch("received_at"),
        [0, HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 30 * DAY],
    ),
}


class Times(Group):
    n: int
    unsigned: int  # among the n
    whole_withdrawals: int  # among the n: version 0.2 left no therapy or freeze out of them
    untimed: int  # no cecum, not delivered or not signed
    bands: list[int]
    mean_s: float | None
    median_s: float | None
    ninetieth_s: float | None  # percentile


class TimeFigures(Value):
    timing: Timing
    band_starts_s: list[int]
    overall: Times
    months: list[Times]
    groups: list[Times]

    @property
    def clock(self) -> Clock:
        return CLOCKS[self.timing]


def facts_of(timing: Timing) -> Facts:
    whole = {"whole_withdrawal": one_if(WHOLE_WITHDRAWAL)} if timing is Timing.WITHDRAWAL else {}
    return {"unsigned": one_if(UNSIGNED), timing.value: CLOCKS[timing].milliseconds, **whole}


def time_figures(study_table: StudyTable, by: Dimension, timing: Timing) -> TimeFigures:
    clock, among = CLOCKS[timing], study_table.where(study_table[timing] != _NOT_AMONG)
    is_unsigned = (among["unsigned"] == 1) & (among[timing] != UNTIMED)
    is_whole = among["whole_withdrawal"] if timing is Timing.WITHDRAWAL else np.zeros(len(among))

    def rows(by: Dimension | None) -> list[Times]:
        split = (among.split(by, values) for values in (among[timing], is_unsigned, is_whole))
        return [_times(clock, *group) for group in zip(among.groups(by), *split, strict=True)]

    return TimeFigures(
        timing=timing,
        band_starts_s=clock.band_starts_s,
        overall=rows(None)[0],
        months=rows(Dimension.MONTH),
        groups=rows(by),
    )


def _times(
    clock: Clock, group: dict[str, Any], milliseconds: Array, is_unsigned: Array, is_whole: Array
) -> Times:
    seconds = milliseconds[milliseconds != UNTIMED] / 1000
    seconds.sort()
    n = len(seconds)
    # As np.quantile, which takes longer to start than this takes to finish.
    ranks = 0.5 * (n - 1), 0.9 * (n - 1)
    median, ninetieth = np.interp(ranks, np.arange(n), seconds).tolist() if n else (None, None)
    edges = [*seconds.searchsorted(clock.band_starts_s).tolist(), n]
    return Times(
        **group,
        n=n,
        unsigned=int(np.count_nonzero(is_unsigned)),
        whole_withdrawals=int(np.count_nonzero(is_whole)),
        untimed=len(milliseconds) - n,
        bands=[end - start for start, end in pairwise(edges)],
        mean_s=seconds.sum() / n if n else None,
        median_s=median,
        ninetieth_s=ninetieth,
    )
