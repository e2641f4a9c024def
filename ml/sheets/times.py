"""Times within a recording, as people type them."""

import re

_TIME = re.compile(r"\d{1,6}(:[0-5]?\d){0,2}([.,]\d{1,20})?")


def parse_seconds(text: str) -> float:
    """Takes seconds, m:ss or h:mm:ss, with a decimal point or comma."""
    if not _TIME.fullmatch(text := text.strip()):
        raise ValueError("expected seconds, m:ss or h:mm:ss")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))
