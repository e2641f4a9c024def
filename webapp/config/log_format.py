"""Log lines. A traceback keeps its places and loses its text, which may quote a header or a row."""

import json
import logging
from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime
from traceback import format_tb
from typing import Any

from webapp.common.outages import outage
from webapp.config.environment import SettingError

HARMLESS = (ImportError, NameError, SettingError)  # their text names only code and variables
BELOW = "see below"


class TextFormatter(logging.Formatter):
    def __init__(self, error_text: bool = False) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._error_text = error_text

    def format(self, record: logging.LogRecord) -> str:
        record = copy(record)
        record.exc_text = None  # another handler may have left the whole text here
        if not self._error_text:
            record.args = _without_repeats(record)
        return self._line(record)

    def formatException(self, exc_info: Any) -> str:
        if self._error_text:
            return super().formatException(exc_info)
        return "\nwhich led to:\n".join(map(_without_text, reversed(list(_chain(exc_info[1])))))

    def _line(self, record: logging.LogRecord) -> str:
        return super().format(record)


class JsonFormatter(TextFormatter):
    def __init__(self, role: str, error_text: bool = False) -> None:
        super().__init__(error_text)
        self._role = role

    def _line(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "role": self._role,
            "pid": record.process,
            "logger": record.name,
            "study": next(_studies_in(record), None),
            "message": record.getMessage(),
            "traceback": record.exc_info and self.formatException(record.exc_info),
        }
        return json.dumps({name: value for name, value in fields.items() if value})


def _without_repeats(record: logging.LogRecord) -> Any:
    """Celery, and Django for a failed commit hook, put the traceback's error in the message too."""
    if isinstance(record.args, dict):
        return record.args | {"exc": BELOW} if "exc" in record.args else record.args
    if not (record.exc_info and record.args):
        return record.args
    return tuple(BELOW if isinstance(each, BaseException) else each for each in record.args)


def _studies_in(record: logging.LogRecord) -> Iterator[int]:
    """Messages take a study, or a row of one, as an argument."""
    for each in record.args or ():
        if hasattr(each, "_meta") and each._meta.label == "studies.Study":
            yield each.pk  # type: ignore[attr-defined]
        elif number := getattr(each, "study_id", None):
            yield number


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _without_text(error: BaseException) -> str:
    text = str(error) if isinstance(error, HARMLESS) else outage(error)
    if not text and isinstance(error, OSError):
        text = error.strerror
    places = "".join(format_tb(error.__traceback__))
    last_line = f"{type(error).__name__}: {text or '(text withheld)'}"
    return f"Traceback (most recent call last):\n{places}{last_line}"
