"""A period in a form: its first and its last day."""

from typing import Any

from django import forms


def day_field(label: str) -> forms.DateField:
    widget = forms.DateInput({"type": "date", "max": "9999-12-31"})
    return forms.DateField(label=label, required=False, input_formats=["%Y-%m-%d"], widget=widget)


def check_period(form: forms.Form, first: str = "since", last: str = "until") -> None:
    start, end = form.cleaned_data.get(first), form.cleaned_data.get(last)
    if start and end and end < start:
        form.add_error(last, "The period ends before it starts.")


class PeriodForm(forms.Form):
    since = day_field("Performed from")
    until = day_field("Performed until")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.label_suffix = ""

    def clean(self) -> None:
        check_period(self)
