"""What a plain video cannot say for itself. The page and the API check it alike."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.utils import timezone

from dicom_node.wrapping import StudyDetails
from webapp.studies.models import Study
from webapp.studies.search import words

IDENTITY = ("patient_name", "patient_id", "patient_id_issuer", "patient_birth_date", "patient_sex")
DESCRIPTIONS = {"colonoscopy": "Colonoscopy", "capsule": "Colon capsule endoscopy"}
PROCEDURES = [("", "Tell from the picture"), *DESCRIPTIONS.items()]
SEXES = [("", "Not stated"), ("F", "Female"), ("M", "Male"), ("O", "Other")]

_no_separators = RegexValidator(
    r"[\\^=\x00-\x1f\x7f]", "DICOM cannot hold \\, ^, = or a line break here.", inverse_match=True
)


def _text(label: str, longest: int, **more: Any) -> forms.CharField:
    checks = [_no_separators]
    return forms.CharField(
        label=label, max_length=longest, required=False, validators=checks, **more
    )


def _day(label: str, **more: Any) -> forms.DateField:
    limits = [
        MinValueValidator(date(1890, 1, 1), "That date is too long ago."),
        MaxValueValidator(timezone.localdate, "That date is in the future."),
    ]
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(
        label=label,
        required=False,
        validators=limits,
        widget=widget,
        input_formats=["%Y-%m-%d"],
        **more,
    )


class FileForm(forms.Form):
    name = forms.CharField(max_length=255)
    size = forms.IntegerField()


class VideoForm(forms.Form):
    patient_of = forms.ModelChoiceField(Study.objects, required=False, widget=forms.HiddenInput)
    family_name = _text("Family name", 64)
    given_name = _text("Given name", 64)
    patient_id = _text("Patient ID", 64)
    birth_date = _day("Date of birth")
    sex = forms.ChoiceField(choices=SEXES, required=False)
    performed_on = _day("Date of the procedure", initial=timezone.localdate)
    procedure = forms.ChoiceField(choices=PROCEDURES, required=False)
    endoscopist = _text("Endoscopist", 64, widget=forms.TextInput({"placeholder": "Family, Given"}))
    accession_number = _text("Accession number", 16)
    batch = forms.CharField(max_length=64, required=False, widget=forms.HiddenInput)
    number = forms.IntegerField(
        min_value=1, max_value=9999, required=False, widget=forms.HiddenInput
    )

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors or given["patient_of"]:
            return
        for name in ("family_name", "patient_id"):
            if not given[name]:
                self.add_error(name, "A plain video needs it.")
        if len(given.get("family_name", "") + given["given_name"]) > 63:
            self.add_error("given_name", "DICOM holds at most 63 characters of the whole name.")
        if not self.errors and self._id_is_anothers():
            self.add_error("patient_id", "That ID is known under another name or date of birth.")

    def _id_is_anothers(self) -> bool:
        """A slip in the ID would put the result in somebody else's record."""
        typed = self._patient()
        name, born = set(words(typed["patient_name"])), typed["patient_birth_date"]
        known = Study.objects.filter(patient_id=typed["patient_id"])
        agreements = [
            (name <= set(words(their_name)) or name >= set(words(their_name)))
            and (born == their_birth or not (born and their_birth))
            for their_name, their_birth in known.values_list("patient_name", "patient_birth_date")
        ]
        return bool(agreements) and not any(agreements)

    def _patient(self) -> dict[str, Any]:
        given = self.cleaned_data
        if study := given["patient_of"]:
            return {name: getattr(study, name) for name in IDENTITY}
        return {
            "patient_name": f"{given['family_name']}^{given['given_name']}".removesuffix("^"),
            "patient_id": given["patient_id"],
            "patient_birth_date": given["birth_date"],
            "patient_sex": given["sex"],
        }

    def details(self) -> StudyDetails:
        given = self.cleaned_data
        return StudyDetails(
            **self._patient(),
            study_date=given["performed_on"] or timezone.localdate(),
            description=DESCRIPTIONS.get(given["procedure"], ""),
            physician="^".join(part.strip() for part in given["endoscopist"].split(",", 1)),
            accession_number=given["accession_number"],
            study_key=given["batch"],
            number=given["number"] or 1,
        )
