"""What a plain video cannot say for itself. The page and the API check it alike."""

from datetime import date
from typing import Any

from django import forms
from django.utils import timezone

from clearlumen.identity import PATIENT_FIELDS
from dicom_node.objects.wrapping import StudyDetails
from webapp.studies.forms import PatientForm, day_field, text_field
from webapp.studies.models import Study
from webapp.uploads.batches import Announced

DESCRIPTIONS = {"colonoscopy": "Colonoscopy", "capsule": "Colon capsule endoscopy"}
PROCEDURES = [("", "Tell from the picture"), *DESCRIPTIONS.items()]
MOST_VIDEOS = 9999


def _hidden_number() -> forms.IntegerField:
    return forms.IntegerField(
        min_value=1, max_value=MOST_VIDEOS, required=False, widget=forms.HiddenInput
    )


class FileForm(forms.Form):
    name = forms.CharField(max_length=255)
    size = forms.IntegerField()


class VideoForm(PatientForm):
    patient_of = forms.ModelChoiceField(Study.objects, required=False, widget=forms.HiddenInput)
    performed_on = day_field("Date of the procedure", initial=timezone.localdate)
    procedure = forms.ChoiceField(choices=PROCEDURES, required=False)
    endoscopist = text_field(
        "Endoscopist", 64, widget=forms.TextInput({"placeholder": "Family, Given"})
    )
    accession_number = text_field("Accession number", 16)
    batch = forms.CharField(max_length=64, required=False, widget=forms.HiddenInput)
    number = _hidden_number()
    count = _hidden_number()

    def clean_performed_on(self) -> date:
        """A browser sends a date that does not exist as an empty one."""
        if "performed_on" in self.data and not self.cleaned_data["performed_on"]:
            raise forms.ValidationError("Give the date.")
        return self.cleaned_data["performed_on"] or timezone.localdate()

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        if given["count"] and given["count"] < (given["number"] or 1):
            self.add_error("number", "It is beyond the count.")
        elif (given["count"] or 1) > 1 and not given["batch"]:
            self.add_error("batch", "Several videos need it.")
        elif not given["patient_of"]:
            self.check_patient(given["performed_on"], "A plain video needs it.")

    def patient(self) -> dict[str, Any]:
        if study := self.cleaned_data["patient_of"]:
            return {name: getattr(study, name) for name in PATIENT_FIELDS}
        return super().patient()

    def details(self) -> StudyDetails:
        given = self.cleaned_data
        return StudyDetails(
            **self.patient(),
            study_date=given["performed_on"],
            description=DESCRIPTIONS.get(given["procedure"], ""),
            physician="^".join(part.strip() for part in given["endoscopist"].split(",", 1)),
            accession_number=given["accession_number"],
            study_key=given["batch"],
        )

    def announced(self, name: str, size: int, head: bytes) -> Announced:
        given = self.cleaned_data
        return Announced(self.details(), name, size, head, given["number"], given["count"])
