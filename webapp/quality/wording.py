"""Figures in words."""

from datetime import date

from webapp.quality.figures.times import DAY, HOUR, MINUTE
from webapp.quality.selection import Dimension, Group

NO_VALUE = "\N{EN DASH}"
_UNITS = ((DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (1, "s"))


def studies(count: int) -> str:
    return "1 study" if count == 1 else f"{count:,} studies"


def rate(share: float | None) -> str:
    return NO_VALUE if share is None else f"{share:.1%}"


def decimal(number: float | None) -> str:
    return f"{number:z.2f}" if isinstance(number, float) else NO_VALUE


def rates(ends: tuple[float, float] | None) -> str:
    return " to ".join(map(rate, ends)) if ends else NO_VALUE


def decimals(ends: tuple[float, float] | None) -> str:
    return " to ".join(map(decimal, ends)) if ends else NO_VALUE


def duration(seconds: float | None) -> str:
    """Its largest unit and the next, rounded down: 5 min 59 s has not reached 6 min."""
    if seconds is None:
        return NO_VALUE
    rest, parts = int(seconds), list[str]()
    for size, unit in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count} {unit}" if count else "")
    return " ".join(parts[:2]).strip() or "0 s"


def bands(starts_s: list[int]) -> list[str]:
    ends = [f"to {duration(end)}" for end in starts_s[2:]]
    starts = list(map(duration, starts_s[1:]))
    return [f"under {starts[0]}", *map(" ".join, zip(starts, [*ends, "or more"], strict=True))]


def label(group: Group) -> str:
    if group.dimension is Dimension.MONTH:
        return f"{date.fromisoformat(group.name + '-01'):%b %Y}"
    return group.label
