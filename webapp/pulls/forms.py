"""What to pull, checked in the same way for the page and the command line."""

import re
from datetime import date
from typing import Any

from django import forms
from django.utils import timezone

from webapp.archives.forms import CheckedField, split
from webapp.peers.models import Peer
from webapp.peers.options import PullBy
from webapp.pulls.models import Pull

EARLIEST_DAY = date(1990, 1, 1)
MOST_MODALITIES = 5


def check_modalities(text: str) -> list[str]:
    modalities = split(text.upper())
    is_valid = all(re.fullmatch("[A-Z0-9_]{2,16}", each) for each in modalities)
    if not is_valid or not 0 < len(modalities) <= MOST_MODALITIES:
        raise ValueError(f"give up to {MOST_MODALITIES} modalities, such as ES, XC, OT")
    return modalities


class PullForm(forms.Form):
    peer = forms.ModelChoiceField(
        Peer.objects.filter(active=True),
        to_field_name="ae_title",
        label="Archive",
        empty_label=None,
        error_messages={"invalid_choice": "There is no such peer."},
    )
    first_day = forms.DateField(label="From", widget=forms.DateInput({"type": "date"}))
    last_day = forms.DateField(label="To", widget=forms.DateInput({"type": "date"}))
    modalities = CheckedField(check_modalities, initial="ES", widget=forms.TextInput({"size": 8}))
    description = forms.CharField(label="Description contains", required=False, max_length=64)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, label_suffix="")

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            return values
        peer, first, last = values["peer"], values["first_day"], values["last_day"]
        if peer.pull_by != PullBy.WADO and not peer.port:
            self.add_error("peer", f"{peer} has no DICOM port in its settings.")
        if first < EARLIEST_DAY:
            self.add_error("first_day", f"The first day cannot be before {EARLIEST_DAY}.")
        if last < first:
            self.add_error("last_day", "The last day is before the first.")
        elif last > timezone.localdate():
            self.add_error("last_day", "The last day is in the future.")
        return values

    def unsaved_pull(self) -> Pull:
        return Pull(**self.cleaned_data)
