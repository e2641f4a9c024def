from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils import timezone

from ml.findings import Indication
from webapp.common.periods import day_field
from webapp.recalls.models import AWAITED, STANDS, Interval, Recall, Status, Today

_AWAITED = STANDS & Q(status__in=AWAITED)
_TO_CALL_OFF = ~STANDS & Q(status=Status.BOOKED, day__gte=Today())
LISTS = {
    "": ("To do", _AWAITED | _TO_CALL_OFF),
    "overdue": ("Overdue", _AWAITED & Q(due_on__lt=Today())),
    **{each.value: (str(each.label), STANDS & Q(status=each)) for each in Status},
    "cancelled": ("Cancelled", ~STANDS),
    "all": ("All", Q(pk__isnull=False)),
}


class ListForm(forms.Form):
    show = forms.ChoiceField(
        required=False, choices=[(name, name) for name in LISTS], widget=forms.HiddenInput
    )
    unit = forms.CharField(required=False, strip=False, widget=forms.Select)
    indication = forms.ChoiceField(
        required=False, choices=[("", "All"), *((each.value, each.label) for each in Indication)]
    )
    until = day_field("Due by")

    def __init__(self, data: Any) -> None:
        super().__init__(data, label_suffix="")
        units = Recall.objects.order_by().values_list("study__unit", flat=True).distinct()
        names = sorted({*units, data.get("unit", "")} - {""}, key=str.casefold)
        self.fields["unit"].widget.choices = [("", "All"), *zip(names, names, strict=True)]

    def narrowed(self) -> QuerySet[Recall]:
        """By all but `show`. Nothing, if a filter cannot be applied."""
        if not self.is_valid():
            return Recall.objects.none()
        lookups = {"unit": "study__unit", "indication": "study__indication", "until": "due_on__lte"}
        given = self.cleaned_data
        return Recall.objects.filter(**{lookups[key]: given[key] for key in lookups if given[key]})

    def recalls(self) -> QuerySet[Recall]:
        """The most pressing first, or the latest where nothing presses."""
        narrowed, show = self.narrowed(), self.cleaned_data.get("show", "")
        found = narrowed.filter(LISTS[show][1]).select_related("study")
        return found if show in ("", "overdue", *AWAITED) else found.reverse()

    def description(self) -> str:
        given = self.cleaned_data
        filters = [f"{key} {value}" for key, value in given.items() if value and key != "show"]
        return "; ".join([f"Recalls: {LISTS[given.get('show', '')][0].lower()}", *filters])


class StatusForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    status = forms.ChoiceField(choices=Status.choices, widget=forms.RadioSelect)
    day = day_field("Date of the appointment or the repeat")
    note = forms.CharField(max_length=500, required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, recall: Recall, data: Any = None) -> None:
        initial = {name: getattr(recall, name) for name in self.base_fields}
        super().__init__(data, initial=initial, label_suffix="")
        self._performed_on = recall.study.performed_on

    def clean_note(self) -> str:
        return " ".join(self.cleaned_data["note"].split())

    def clean(self) -> None:
        if self.errors:
            return
        status, day = self.cleaned_data["status"], self.cleaned_data["day"]
        if status not in (Status.BOOKED, Status.DONE):
            self.cleaned_data["day"] = None
        elif day is None:
            self.add_error("day", "Give the date.")
        elif day < self._performed_on:
            self.add_error("day", "That date is before the colonoscopy that has to be repeated.")
        elif status == Status.DONE and day > timezone.localdate():
            self.add_error("day", "That date is in the future, so the repeat is only booked.")
        if status == Status.DECLINED and not self.cleaned_data["note"]:
            self.add_error("note", "Say who declined, and why.")


class RepeatForm(forms.Form):
    version = forms.IntegerField()
    repeat = forms.IntegerField(min_value=1, max_value=2**63 - 1)


class IntervalForm(forms.ModelForm):
    class Meta:
        model = Interval
        fields = ["length", "unit", "source"]
