from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.audit.trail import LONGEST_NAME
from webapp.audit_pages.patients import PatientIdentity, about_studies, patients_with
from webapp.studies.models import Study

EXACT = ("action", "actor", "address")
NO_ISSUER = "(none)"


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"})

    def validate(self, value: Any) -> None:
        if value and not 1970 < value.year < 9000:
            raise forms.ValidationError("Enter a time after 1970 and before 9000.")


def _text(label: str, hint: str) -> forms.CharField:
    widget = forms.TextInput({"placeholder": hint, "autocomplete": "off", "size": 14})
    return forms.CharField(label=label, max_length=LONGEST_NAME, required=False, widget=widget)


def _actions() -> list[tuple[str, str]]:
    return [("", "Any"), *sorted(Action.choices, key=lambda choice: choice[1])]


class TrailForm(forms.Form):
    start = MomentField(label="From", required=False)
    end = MomentField(label="To", required=False)
    action = forms.ChoiceField(label="Action", choices=_actions, required=False)
    actor = _text("Who", "User or AE title")
    address = _text("Address", "IP address")
    study = _text("Study", "Number or UID")
    patient = _text("Patient", "Patient ID")
    issuer = _text("Issuer", "Of that ID")

    holders: Sequence[PatientIdentity] = ()  # everybody who has that ID
    chosen: PatientIdentity | None = None

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start and end and end < start:
            self.add_error("end", "It lies before From.")
        if patient_id := self.cleaned_data.get("patient"):
            self._choose(patient_id, self.cleaned_data.get("issuer", ""))
        elif self.cleaned_data.get("issuer") and "patient" not in self.errors:
            self.add_error("issuer", "Give the patient's ID too.")

    def _choose(self, patient_id: str, issuer: str) -> None:
        self.holders = patients_with(patient_id)
        if issuer:
            self.chosen = PatientIdentity(patient_id, "" if issuer == NO_ISSUER else issuer)
        elif len(self.holders) > 1:
            issuers = ", ".join(each.issuer or NO_ISSUER for each in self.holders)
            self.add_error("issuer", f"Several patients have this ID. Choose one of: {issuers}.")
        else:
            self.chosen = self.holders[0] if self.holders else PatientIdentity(patient_id, "")

    def events(self) -> QuerySet[Event]:
        """A filter that is wrong finds nothing, rather than more than was asked for."""
        if not self.is_valid():
            return Event.objects.none()
        given, events = self.cleaned_data, Event.objects.all()
        if self.chosen:
            events = events.filter(self.chosen.entries())
        if given["study"]:
            events = events.filter(about_studies(_study_ids(given["study"])))
        # One patient has few entries. The cast keeps SQLite from starting at a wider index.
        is_narrow = given["patient"] or given["study"]
        for name in filter(given.get, EXACT):
            column = Cast(name, TextField()) if is_narrow else F(name)
            events = events.alias(value=column).filter(value=given[name])
        if given["start"]:
            events = events.filter(at__gte=given["start"])
        if given["end"]:  # to the end of that minute
            events = events.filter(at__lt=given["end"] + timedelta(minutes=1))
        return events

    def description(self) -> str:
        given = {self[name].label: each for name, each in self.cleaned_data.items() if each}
        return "; ".join(f"{label}: {each}" for label, each in given.items()) or "All entries"


def _study_ids(text: str) -> list[int]:
    if text.isdecimal() and len(text) < 18:
        return [int(text)]
    return list(Study.objects.filter(uid=text).values_list("pk", flat=True))
