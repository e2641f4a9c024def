"""Text and times as clinicians type and paste them."""

import re
from typing import Any

from django import forms


class LineField(forms.CharField):
    """Pasted line breaks and control characters become spaces."""

    def __init__(self, max_length: int, **options: Any) -> None:
        super().__init__(max_length=max_length, required=False, **options)

    def to_python(self, value: Any) -> str:
        return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", value or "").strip()


class TimeField(forms.RegexField):
    """Seconds, minutes:seconds or hours:minutes:seconds, to a tenth of a second."""

    def __init__(self, label: str) -> None:
        message = "Write a time such as 4:05 or 4:05.2."
        super().__init__(
            r"^\d{1,6}(:[0-5]?\d){0,2}([.,]\d{1,6})?$",
            label=label,
            required=False,
            strip=True,
            error_messages={"invalid": message},
        )

    def clean(self, value: Any) -> float | None:
        if not (text := super().clean(value)):
            return None
        parts = reversed(text.replace(",", ".").split(":"))
        return round(sum(float(part) * 60**power for power, part in enumerate(parts)), 1)
