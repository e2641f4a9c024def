"""Withdrawal time, and the time from receipt to delivery and to signature."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Case, F, Func, Q, When
from django.db.models.functions import Cast, Greatest

from ml.evaluation.tables import Array
from ml.findings import Value
from webapp.quality.gathering import Epoch, Gathered, one_if
from webapp.quality.selection import Dimension, Group, Selection
from webapp.quality.subsets import COLONOSCOPY, HAS_RESULT, SCORED, UNSIGNED
from webapp.studies.models import Origin

MINUTE, HOUR, DAY = 60, 3600, 86400
UNTIMED = -1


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
        F("withdrawal_s"),
        [MINUTE * minutes for minutes in (0, 4, 6, 8, 10, 12, 15, 20)],
    ),
    # Other studies are sent only when somebody asks, and nobody is due to sign a pulled archive.
    Timing.DELIVERY: Clock(
        "Receipt to delivery",
        "Not delivered",
        HAS_RESULT & Q(origin=Origin.PUSHED),
        "delivered_at",
        Epoch("delivered_at") - Epoch("received_at"),
        [0, MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, DAY],
    ),
    Timing.SIGNATURE: Clock(
        "Receipt to signature",
        "Unsigned",
        HAS_RESULT & ~Q(origin=Origin.PULLED),
        "signed_at",
        Epoch("signed_at") - Epoch("received_at"),
        [0, HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 30 * DAY],
    ),
}


class Times(Group):
    n: int
    unsigned: int  # among the n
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


def time_figures(selection: Selection, timing: Timing) -> TimeFigures:
    clock = CLOCKS[timing]
    packed = clock.milliseconds * 2 + one_if(UNSIGNED)
    found = Gathered(
        selection.studies().filter(clock.among), packed, [Dimension.MONTH, selection.by]
    )
    return TimeFigures(
        timing=timing,
        band_starts_s=clock.band_starts_s,
        overall=_times({}, found.all(), clock),
        months=[_times(*month, clock) for month in found.by(Dimension.MONTH)],
        groups=[_times(*group, clock) for group in found.by(selection.by)],
    )


def _times(group: dict[str, Any], numbers: Array, clock: Clock) -> Times:
    milliseconds, unsigned = np.divmod(numbers, 2)
    is_timed = milliseconds != UNTIMED
    seconds = np.sort(milliseconds[is_timed]) / 1000
    n = len(seconds)
    median, ninetieth = np.quantile(seconds, [0.5, 0.9]) if n else (None, None)
    return Times(
        **group,
        n=n,
        unsigned=unsigned[is_timed].sum(),
        untimed=len(numbers) - n,
        bands=np.diff([*seconds.searchsorted(clock.band_starts_s), n]).tolist(),
        mean_s=seconds.mean() if n else None,
        median_s=median,
        ninetieth_s=ninetieth,
    )
