"""A patient as people type one. Pages, commands and the API check it alike."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.utils import timezone

from webapp.studies.models import State, Study
from webapp.studies.search import words

SEXES = [("", "Not stated"), ("F", "Female"), ("M", "Male"), ("O", "Other")]
NO_SUCH_DAY = "There is no such date. Check the day, the month and the year."
LONGEST_REASON = 500

_no_separators = RegexValidator(
    r"[\\^=\x00-\x1f\x7f]", "DICOM cannot hold \\, ^, = or a line break here.", inverse_match=True
)


def text_field(label: str, longest: int, **more: Any) -> forms.CharField:
    checks = [_no_separators]
    return forms.CharField(
        label=label, max_length=longest, required=False, validators=checks, **more
    )


def day_field(label: str, **more: Any) -> forms.DateField:
    limits = [
        MinValueValidator(date(1890, 1, 1), "That date is too long ago."),
        MaxValueValidator(timezone.localdate, "That date is in the future."),
    ]
    return forms.DateField(
        label=label,
        required=False,
        validators=limits,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        input_formats=["%Y-%m-%d"],
        error_messages={"invalid": NO_SUCH_DAY},
        **more,
    )


class PatientForm(forms.Form):
    family_name = text_field("Family name", 64)
    given_name = text_field("Given name", 64)
    patient_id = text_field("Patient ID", 64)
    birth_date = day_field("Date of birth")
    sex = forms.ChoiceField(choices=SEXES, required=False)

    def patient(self) -> dict[str, Any]:
        """By the names of a study's fields."""
        given = self.cleaned_data
        return {
            "patient_name": f"{given['family_name']}^{given['given_name']}".removesuffix("^"),
            "patient_id": given["patient_id"],
            "patient_id_issuer": "",
            "patient_birth_date": given["birth_date"],
            "patient_sex": given["sex"],
        }

    def check_patient(self, performed_on: date, if_missing: str, own_id: str = "") -> None:
        given = self.cleaned_data
        for name in ("family_name", "patient_id"):
            if not given[name]:
                self.add_error(name, if_missing)
        if len(given.get("family_name", "") + given["given_name"]) > 63:
            self.add_error("given_name", "DICOM holds at most 63 characters of the whole name.")
        if given["birth_date"] and given["birth_date"] > performed_on:
            self.add_error("birth_date", "That date is after the procedure.")
        if not self.errors and given["patient_id"] != own_id and self._id_is_anothers():
            self.add_error("patient_id", "That ID is known under another name or date of birth.")

    def _id_is_anothers(self) -> bool:
        """A slip in the ID would put the result in somebody else's record."""
        typed = self.patient()
        name, born = set(words(typed["patient_name"])), typed["patient_birth_date"]
        known = Study.objects.filter(patient_id=typed["patient_id"]).exclude(state=State.WITHDRAWN)
        if issuer := typed["patient_id_issuer"]:
            known = known.filter(patient_id_issuer__in=["", issuer])
        agreements = [
            (name <= set(words(their_name)) or name >= set(words(their_name)))
            and (born == their_birth or not (born and their_birth))
            for their_name, their_birth in known.values_list("patient_name", "patient_birth_date")
        ]
        return bool(agreements) and not any(agreements)


class ReasonForm(forms.Form):
    reason = forms.CharField(
        max_length=LONGEST_REASON,
        widget=forms.Textarea({"rows": 3}),
        error_messages={"required": "Give the reason."},
    )

    def clean_reason(self) -> str:
        return " ".join(self.cleaned_data["reason"].split())


class CorrectionForm(PatientForm, ReasonForm):
    issuer = text_field("Issuer of the ID", 64)
    corrections_seen = forms.IntegerField(widget=forms.HiddenInput)

    field_order = ["family_name", "given_name", "patient_id", "issuer", "birth_date", "sex"]

    def __init__(self, study: Study, data: Any = None) -> None:
        super().__init__(data, initial=self.filed_as(study))
        self.study = study

    @staticmethod
    def filed_as(study: Study) -> dict[str, Any]:
        family, given, *_ = [*study.patient_name.lstrip("=").partition("=")[0].split("^"), ""]
        return {
            "family_name": family,
            "given_name": given,
            "patient_id": study.patient_id,
            "issuer": study.patient_id_issuer,
            "birth_date": study.patient_birth_date,
            "sex": study.patient_sex,
            "corrections_seen": len(study.former_patients),
        }

    def clean(self) -> None:
        if "corrections_seen" in self.changed_data:
            # The page now shows the correction, so sending it once more is deliberate.
            self.data = dict(self.data.items(), corrections_seen=self.initial["corrections_seen"])
            self.add_error(None, "The patient has been corrected since this page was opened.")
        if not self.errors:
            self.check_patient(self.study.performed_on, "A study needs it.", self.study.patient_id)

    def patient(self) -> dict[str, Any]:
        typed = super().patient() | {"patient_id_issuer": self.cleaned_data["issuer"]}
        if {"family_name", "given_name"}.isdisjoint(self.changed_data):
            typed["patient_name"] = self.study.patient_name  # with its other parts and scripts
        return typed
