from typing import Any

from django import forms

from webapp.bundles.comparison import MOST_STUDIES, USUAL_STUDIES


def _date(label: str) -> forms.DateField:
    widget = forms.DateInput(attrs={"type": "date"})
    return forms.DateField(label=label, required=False, widget=widget)


class PeriodForm(forms.Form):
    since = _date("Performed from")
    until = _date("Performed until")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"label_suffix": "", **options})

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The period ends before it starts.")


class ReanalysisForm(PeriodForm):
    signed = forms.BooleanField(label="Signed studies too", required=False)


class UploadForm(forms.Form):
    file = forms.FileField(
        label="A zip of the bundle's folder", widget=forms.FileInput(attrs={"accept": ".zip"})
    )


class ComparisonForm(forms.Form):
    studies = forms.IntegerField(
        label="Signed studies, at most", min_value=1, max_value=MOST_STUDIES, initial=USUAL_STUDIES
    )
