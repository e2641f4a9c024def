"""Which studies the figures are about, and what they are compared by."""

from collections.abc import Iterable, Mapping
from datetime import date
from enum import StrEnum
from typing import Any

from django import forms
from django.db.models import Q

from ml.findings import Indication, Procedure, Value
from webapp.common.periods import check_period, day_field
from webapp.studies.models import Study
from webapp.studies.models.study import COUNTS_IN_RATES
from webapp.studies.search import unindexed

NOT_RECORDED = "(not recorded)"
NAMED = ("unit", "endoscopist", "device", "regimen")


class Dimension(StrEnum):
    ENDOSCOPIST = "endoscopist"
    UNIT = "unit"
    PROCEDURE = "procedure"
    DEVICE = "device"
    REGIMEN = "regimen"
    INDICATION = "indication"
    MONTH = "month"
    BUNDLE = "bundle"


class Selection(Value):
    start: date | None = None
    end: date | None = None  # inclusive
    unit: str = ""
    endoscopist: str = ""
    procedure: Procedure | None = None
    device: str = ""
    regimen: str = ""
    indication: Indication | None = None
    by: Dimension = Dimension.ENDOSCOPIST

    def condition(self) -> Q:
        return COUNTS_IN_RATES & self.narrowing()

    def narrowing(self) -> Q:
        wanted: dict[str, Any] = {
            name: "" if value == NOT_RECORDED else value
            for name in NAMED
            if (value := getattr(self, name))
        }
        if self.start:
            wanted["performed_on__gte"] = self.start
        if self.end:
            wanted["performed_on__lte"] = self.end
        if self.indication:
            wanted["indication"] = self.indication.value
        if self.procedure:
            # A study without a result may be of either kind, and must not drop out of sight.
            wanted["procedure__in"] = [self.procedure.value, ""]
        return Q(**wanted)

    def parameters(self) -> dict[str, str]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def filters(self) -> dict[str, str]:
        """Those other than the period."""
        keys = ("procedure", *NAMED, "indication")
        return {key: value for key in keys if (value := getattr(self, key))}

    def description(self) -> str:
        period = [f"{word} {day}" for word, day in (("from", self.start), ("to", self.end)) if day]
        named = [f"{key} {value}" for key, value in self.filters().items()]
        return "; ".join([" ".join(["Studies", *(period or ["of all time"])]), *named])


class Group(Value):
    """The studies of a selection that share a name. Without a dimension, all of them."""

    dimension: Dimension | None = None
    name: str = ""

    @property
    def label(self) -> str:
        if self.dimension is Dimension.PROCEDURE:
            return self.name.capitalize() or "(no result)"
        if self.dimension is Dimension.INDICATION and self.name in list(Indication):
            return Indication(self.name).label
        return (self.name or NOT_RECORDED) if self.dimension else "All"


def _name() -> forms.CharField:
    return forms.CharField(required=False, strip=False, widget=forms.Select)


def choices(values: Any) -> list[tuple[str, str]]:
    return [(str(value), value.capitalize()) for value in values]


class SelectionForm(forms.Form):
    start = day_field("From")
    end = day_field("To")
    unit = _name()
    endoscopist = _name()
    procedure = forms.ChoiceField(required=False, choices=[("", "All"), *choices(Procedure)])
    device = _name()
    regimen = _name()
    indication = forms.ChoiceField(
        required=False, choices=[("", "All"), *((each.value, each.label) for each in Indication)]
    )
    by = forms.ChoiceField(label="Compare by", required=False, choices=choices(list(Dimension)[:6]))

    def clean(self) -> None:
        check_period(self, "start", "end")

    @property
    def selection(self) -> Selection:
        """Once the form is valid."""
        given = self.cleaned_data
        return Selection(**{name: given[name] for name in Selection.model_fields if given[name]})

    def offer(self, names: Mapping[Any, Iterable[str]]) -> None:
        """Before the form is shown."""
        self.label_suffix = ""
        for name in NAMED:
            offered = {*names[name], self.data.get(name, "")} - {"", NOT_RECORDED}
            options = [*sorted(offered, key=str.casefold), NOT_RECORDED]
            self.fields[name].widget.choices = [("", "All"), *zip(options, options, strict=True)]


def known_names() -> dict[str, set[str]]:
    counted = Study.objects.filter(unindexed(COUNTS_IN_RATES)).order_by()
    rows = list(counted.values_list(*NAMED).distinct())  # one scan, not four
    return {name: {row[index] for row in rows} for index, name in enumerate(NAMED)}
