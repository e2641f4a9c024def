"""Optional attributes as plain values. One that is absent or malformed reads as missing."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import TypeVar

from pydicom import Dataset
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.sequence import Sequence
from pydicom.valuerep import DA, DT, TM

T = TypeVar("T")

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")


def _value(dataset: Dataset, keyword: str) -> object:
    try:
        return dataset.get(keyword)
    except (ValueError, OSError, OverflowError, NotImplementedError, BytesLengthException):
        return None  # pydicom decodes an element when it is first asked for


def texts(dataset: Dataset, keyword: str) -> list[str]:
    value = _value(dataset, keyword)
    values = value if isinstance(value, MultiValue) else [value]
    return [_CONTROL_CHARACTERS.sub(" ", str(each)).strip() for each in values if each is not None]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(texts(dataset, keyword))


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    value = _value(dataset, keyword)
    return list(value) if isinstance(value, Sequence) else []


def _parsed(dataset: Dataset, keyword: str, parse: Callable[[str], T]) -> T | None:
    try:
        return parse(value) if (value := text(dataset, keyword)) else None
    except ValueError:
        return None


def integer(dataset: Dataset, keyword: str) -> int | None:
    value = _parsed(dataset, keyword, int)
    return value if value is not None and abs(value) < 2**31 else None


def number(dataset: Dataset, keyword: str) -> float | None:
    value = _parsed(dataset, keyword, float)
    return value if value is not None and math.isfinite(value) else None


def day(dataset: Dataset, keyword: str) -> date | None:
    value = _parsed(dataset, keyword, DA)
    return None if value is None else date.fromordinal(value.toordinal())


def time_of_day(dataset: Dataset, keyword: str) -> time | None:
    value = _parsed(dataset, keyword, lambda written: TM(written.replace(":", "")))
    return None if value is None else time.fromisoformat(value.isoformat())


def moment(dataset: Dataset, keyword: str) -> datetime | None:
    """The device's local time, without its offset from UTC."""
    value = _parsed(dataset, keyword, DT)
    return None if value is None else datetime.combine(value.date(), value.time())
