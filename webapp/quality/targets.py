"""What the figures are judged against."""

from django import forms

from ml.findings import Value
from webapp.quality.models import TargetSettings


class Targets(Value):
    adequate_percent: float
    adequate_guideline: str
    withdrawal_minutes: float
    withdrawal_guideline: str
    minimum_cases: int

    @property
    def adequate_share(self) -> float:
        return self.adequate_percent / 100


def current_targets() -> Targets:
    return Targets.model_validate(TargetSettings.current(), from_attributes=True)


class TargetsForm(forms.ModelForm):
    class Meta:
        model = TargetSettings
        fields = list(Targets.model_fields)
