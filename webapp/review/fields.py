"""Text and times as clinicians type and paste them, and the lists that the page keeps."""

import re
from typing import Any

from django import forms
from pydantic import TypeAdapter, ValidationError

from ml.sheets import parse_seconds

MOST_ITEMS = 200


class LineField(forms.CharField):
    """Pasted line breaks and control characters become spaces."""

    def __init__(self, max_length: int, **options: Any) -> None:
        super().__init__(max_length=max_length, required=False, **options)

    def to_python(self, value: Any) -> str:
        return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", value or "").strip()


class TimeField(forms.CharField):
    """In seconds, to a tenth."""

    def __init__(self, label: str) -> None:
        widget = forms.TextInput({"placeholder": ""})  # the style sheet tells a blank one by it
        super().__init__(label=label, required=False, widget=widget)

    def clean(self, value: Any) -> float | None:
        if not (text := super().clean(value)):
            return None
        try:
            return round(parse_seconds(text), 1)
        except ValueError as error:
            raise forms.ValidationError("Write a time such as 4:05 or 4:05.2.") from error


class ListField(forms.CharField):
    """A hidden JSON array, to which the page's script adds."""

    widget = forms.HiddenInput

    def __init__(self, item: type, label: str) -> None:
        super().__init__(label=label, required=False)
        self._items = TypeAdapter(list[item])  # type: ignore[valid-type]

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else self._items.dump_json(value or []).decode()

    def clean(self, value: Any) -> list:
        try:
            items = self._items.validate_json(super().clean(value) or "[]")
        except ValidationError as error:
            raise forms.ValidationError("The list cannot be read. Reload the page.") from error
        if len(items) > MOST_ITEMS:
            raise forms.ValidationError(f"A study can have at most {MOST_ITEMS}.")
        return list(dict.fromkeys(items))
