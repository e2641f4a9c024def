"""What is logged, and how."""

import sys
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel

from webapp.config.environment import read_variables


class _Variables(BaseModel):
    log_format: Literal["text", "json"] = "text"
    log_error_text: bool = False


_GIVEN = read_variables(_Variables)
_ROLE = dict(pairwise(sys.argv)).get("--child", "command")
_FORMATTERS: dict[str, dict[str, object]] = {
    "text": {"()": "webapp.config.log_format.TextFormatter"},
    "json": {"()": "webapp.config.log_format.JsonFormatter", "role": _ROLE},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": _FORMATTERS[_GIVEN.log_format] | {"error_text": _GIVEN.log_error_text}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "webapp": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        # These quote header values, which may name a patient.
        "pydicom": {"level": "CRITICAL"},
        "highdicom": {"level": "CRITICAL"},
    },
}
