from typing import Any

from django import forms

from ml.findings import Procedure
from webapp.accounts.models import User
from webapp.common.periods import PeriodForm
from webapp.labelling.rounds import MOST_STUDIES, can_read

MOST_READERS = 12


class HeldForm(forms.Form):
    """What the browser has loaded already."""

    held = forms.RegexField(r"^[0-9]{1,15}(,[0-9]{1,15}){0,199}\Z", required=False)

    def ids(self) -> list[int]:
        text = self.cleaned_data["held"] if self.is_valid() else ""
        return [int(each) for each in text.split(",") if each]


class RoundForm(PeriodForm):
    title = forms.CharField(max_length=80, help_text="Name no patient.")
    procedure = forms.ChoiceField(
        choices=[
            (Procedure.COLONOSCOPY.value, "Colonoscopy: three segments of each study"),
            (Procedure.CAPSULE.value, "Capsule: three 10-minute clips of each study"),
        ]
    )
    readers = forms.ModelMultipleChoiceField(
        User.objects.none(), widget=forms.CheckboxSelectMultiple
    )
    studies = forms.IntegerField(
        min_value=1,
        max_value=MOST_STUDIES,
        initial=20,
        help_text="They are drawn at random, from those that no reader has signed.",
    )
    balanced = forms.BooleanField(
        label="Draw half from inadequate studies",
        help_text="Agreement and refitting need dirty cases, which are rare.",
        required=False,
        initial=True,
    )

    field_order = ["title", "procedure", "readers", "studies", "since", "until", "balanced"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        users = User.objects.order_by("username")
        clinicians = [user.pk for user in users if can_read(user)]
        self.fields["readers"].queryset = users.filter(pk__in=clinicians)  # type: ignore[attr-defined]

    def clean_readers(self) -> list[User]:
        if not 2 <= len(readers := list(self.cleaned_data["readers"])) <= MOST_READERS:
            raise forms.ValidationError(f"Choose 2 to {MOST_READERS} readers.")
        return readers
