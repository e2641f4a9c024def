"""What the figures are judged against."""

from django import forms

from ml.findings import Value
from webapp.quality.indicators import Indicator
from webapp.quality.models import TargetSettings


class Target(Value):
    percent: float
    guideline: str
    minimum_cases: int

    @property
    def share(self) -> float:
        return self.percent / 100


class Targets(Value):
    adequate_percent: float
    adequate_guideline: str
    intubation_percent: float
    intubation_guideline: str
    withdrawal_minutes: float
    withdrawal_guideline: str
    minimum_cases: int

    def of(self, indicator: Indicator) -> Target | None:
        """We know of no guideline that sets one for repeats."""
        if indicator is Indicator.REPEATS:
            return None
        percent, guideline = {
            Indicator.PREPARATION: (self.adequate_percent, self.adequate_guideline),
            Indicator.INTUBATION: (self.intubation_percent, self.intubation_guideline),
        }[indicator]
        return Target(percent=percent, guideline=guideline, minimum_cases=self.minimum_cases)


def current_targets() -> Targets:
    return Targets.model_validate(TargetSettings.current(), from_attributes=True)


class TargetsForm(forms.ModelForm):
    class Meta:
        model = TargetSettings
        fields = list(Targets.model_fields)
