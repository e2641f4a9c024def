"""Optional attributes as plain values. One that is absent or malformed reads as missing."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import TypeVar

from pydicom import Dataset, charset
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.sequence import Sequence
from pydicom.valuerep import DA, DT, TM

T = TypeVar("T")

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")
# pydicom leaves the escape of ISO 2022 IR 58 to Python's codec, which leaves it in the text.
_GB_2312_ESCAPE = "\x1b$)A"

# Latin-9 (PS3.3 C.12.1.1.2), which pydicom 3.0 would read as Latin-1.
for _term in ("ISO_IR 203", "ISO 2022 IR 203"):
    charset.python_encoding.setdefault(_term, "iso8859_15")
charset.CODES_TO_ENCODINGS.setdefault(b"\x1b-b", "iso8859_15")
charset.ENCODINGS_TO_CODES.setdefault("iso8859_15", b"\x1b-b")


def _value(dataset: Dataset, keyword: str) -> object:
    try:
        return dataset.get(keyword)
    except (ValueError, OSError, OverflowError, NotImplementedError, BytesLengthException):
        return None  # pydicom decodes an element when it is first asked for


def texts(dataset: Dataset, keyword: str) -> list[str]:
    value = _value(dataset, keyword)
    values = value if isinstance(value, MultiValue) else [value]
    written = (str(each).replace(_GB_2312_ESCAPE, "") for each in values if each is not None)
    return [_CONTROL_CHARACTERS.sub(" ", each).strip() for each in written]


def text(dataset: Dataset, keyword: str) -> str:
    return "\\".join(texts(dataset, keyword))


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    value = _value(dataset, keyword)
    return list(value) if isinstance(value, Sequence) else []


def with_decimal_point(written: str) -> str:
    """Devices write numbers as their locale does."""
    return written.replace(",", ".")


def _parsed(dataset: Dataset, keyword: str, parse: Callable[[str], T]) -> T | None:
    try:
        return parse(with_decimal_point(value)) if (value := text(dataset, keyword)) else None
    except ValueError:
        return None


def integer(dataset: Dataset, keyword: str) -> int | None:
    value = number(dataset, keyword)
    return int(value) if value is not None and value.is_integer() and abs(value) < 2**31 else None


def number(dataset: Dataset, keyword: str) -> float | None:
    value = _parsed(dataset, keyword, float)
    return value if value is not None and math.isfinite(value) else None


def pixel_aspect(dataset: Dataset) -> float:
    """A pixel's width over its height. Both attributes give the height first."""
    for keyword in ("PixelAspectRatio", "PixelSpacing"):
        match _parsed(dataset, keyword, lambda written: [*map(float, written.split("\\"))]):
            case [height, width] if height > 0 and width > 0:
                return width / height
    return 1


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
