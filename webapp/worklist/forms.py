"""What the list can be narrowed and sorted by."""

from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from ml.findings import Procedure, Verdict
from webapp.common.periods import check_period, day_field
from webapp.studies.models import State, Study
from webapp.studies.search import LONGEST_PART, matching, unindexed
from webapp.worklist.queue import to_review_by

LOOKUPS = {
    "since": "performed_on__gte",
    "until": "performed_on__lte",
    "procedure": "procedure",
    "endoscopist": "endoscopist",
    "verdict": "verdict",
    "state": "state",
}
# Each has an index of its own on Study.
SORTS = {
    "patient": ("search_text", "id"),
    "date": ("performed_on", "id"),
    "endoscopist": ("endoscopist", "id"),
    "review": ("urgency", "id"),
    "received": ("id",),
}
LISTED = ~Q(state=State.WITHDRAWN)  # unless that state is asked for
ANY = ("", "Any")


def _choice(values: Any) -> forms.ChoiceField:
    choices = [ANY, *((each.value, each.value.capitalize()) for each in values)]
    return forms.ChoiceField(choices=choices, required=False)


class ListForm(forms.Form):
    text = forms.CharField(
        label="Search",
        required=False,
        max_length=LONGEST_PART,
        widget=forms.SearchInput(
            {"placeholder": "Name, ID or accession", "autocomplete": "off", "spellcheck": "false"}
        ),
    )
    since = day_field("From")
    until = day_field("To")
    procedure = _choice(Procedure)
    endoscopist = forms.CharField(required=False, strip=False, widget=forms.Select)
    verdict = _choice(Verdict)
    state = _choice(State)
    review = forms.BooleanField(label="Needs my review", required=False)
    sort = forms.ChoiceField(
        choices=[(sign + name, name) for name in SORTS for sign in ("", "-")], required=False
    )

    def clean(self) -> None:
        check_period(self)

    def offer(self, endoscopists: list[str]) -> None:
        names = sorted({*endoscopists, self.data.get("endoscopist", "")} - {""}, key=str.casefold)
        self.fields["endoscopist"].widget.choices = [ANY, *((name, name) for name in names)]

    @property
    def order(self) -> str:
        usual = "-review" if self.cleaned_data.get("review") else "-received"
        return self.cleaned_data.get("sort") or usual

    @property
    def narrows(self) -> bool:
        return any(self.data.get(name) for name in ("text", "review", *LOOKUPS))

    def studies(self, own_name: str) -> QuerySet[Study]:
        """None at all if a filter makes no sense: a longer list would pass for the answer."""
        if not self.is_valid():
            return Study.objects.none()
        given = self.cleaned_data
        wanted = Q(**{lookup: given[name] for name, lookup in LOOKUPS.items() if given[name]})
        if not given["state"]:
            wanted &= LISTED
        if given["text"]:
            wanted &= matching(given["text"])
        if given["review"]:
            wanted &= to_review_by(given["endoscopist"] or own_name)
        sign = "-" if self.order.startswith("-") else ""
        columns = SORTS[self.order.removeprefix("-")]
        studies = Study.objects.order_by(*(sign + column for column in columns))
        return studies.filter(unindexed(wanted))


class ReviewerForm(forms.Form):
    endoscopist = forms.CharField(required=False, strip=False)
