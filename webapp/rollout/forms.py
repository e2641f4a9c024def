from django import forms

from webapp.common.periods import PeriodForm
from webapp.rollout.comparison import MOST_STUDIES, USUAL_STUDIES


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
