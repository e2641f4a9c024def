"""The studies behind a figure. Nothing here names a patient: a study's number is its pseudonym."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import Exact, GreaterThanOrEqual, IsNull, LessThan, StartsWith

from ml.findings import Segment, Verdict
from ml.sheets import Cell, Table
from webapp.quality import wording
from webapp.quality.figures.agreement import AUTOMATIC
from webapp.quality.figures.scores import Part
from webapp.quality.figures.times import CLOCKS, UNTIMED, Timing
from webapp.quality.indicators import Indicator
from webapp.quality.selection import Dimension, Group, SelectionForm, choices
from webapp.quality.study_table import MISSING
from webapp.quality.subsets import SUBSETS
from webapp.studies.models import Study

Condition = tuple[str, Any]  # in words, and for `filter`

_PREPARATION = Indicator.PREPARATION.rules
COLUMNS = {
    "id": "Study",
    "performed_on": "Date",
    "procedure": "Procedure",
    "unit": "Unit",
    "endoscopist": "Endoscopist",
    "device": "Device",
    "regimen": "Regimen",
    "outcome": "Outcome",
    **{segment.value: segment.capitalize() for segment in Segment},
    "whole": "Whole recording",
    "withdrawal_s": "Withdrawal (s)",
    "automatic_verdict": "Automatic verdict",
    **{AUTOMATIC + segment: f"Automatic {segment}" for segment in Segment},
    "bundle": "Bundle",
    "received_at": "Received",
    "delivered_at": "Delivered",
    "signed_at": "Signed",
    "inspection_s": "Inspection (s)",
    "gaps": "Missing parts",
    "indication": "Indication",
    "located": "Cecum or colon located",
    "incomplete": "Incomplete",
}


class DrilldownForm(SelectionForm):
    """A selection, narrowed to one number of a dashboard."""

    dimension = forms.ChoiceField(required=False, choices=choices(Dimension))
    name = forms.CharField(required=False, strip=False)
    only = forms.MultipleChoiceField(required=False, choices=choices(SUBSETS))
    verdict = forms.ChoiceField(required=False, choices=choices(Verdict))
    automatic_verdict = forms.ChoiceField(required=False, choices=choices(Verdict))
    part = forms.ChoiceField(required=False, choices=choices(Part))
    score = forms.IntegerField(required=False, min_value=MISSING, max_value=9)
    automatic_score = forms.IntegerField(required=False, min_value=0, max_value=9)
    timing = forms.ChoiceField(required=False, choices=choices(Timing))
    band = forms.IntegerField(required=False, min_value=UNTIMED, max_value=7)

    def rows(self) -> QuerySet[Study, Any]:
        tests = (test for _, test in self._conditions())
        studies = Study.objects.filter(self.selection.condition(), *tests)
        return (
            studies.annotate(outcome=_PREPARATION.index)
            .order_by("-performed_on", "-id")
            .values(*COLUMNS)
        )

    def description(self) -> str:
        narrowed = [words for words, _ in self._conditions() if words]
        return "; ".join([self.selection.description(), *narrowed])

    def table(self) -> Table:
        def cells(row: dict[str, Any]) -> list[Cell]:
            row["outcome"] = _PREPARATION.outcomes[row["outcome"]].label
            return [row[column] for column in COLUMNS]

        return Table("Studies", list(COLUMNS.values()), map(cells, self.rows().iterator()))

    def _conditions(self) -> Iterator[Condition]:
        given = self.cleaned_data
        if given["dimension"]:
            group = Group(dimension=given["dimension"], name=given["name"])
            yield f"{group.dimension} {group.label}", _is_in(group)
        yield from (SUBSETS[name] for name in given["only"])
        for column in ("verdict", "automatic_verdict"):
            if given[column]:
                yield f"{column.replace('_', ' ')} {given[column]}", Q(**{column: given[column]})
        if given["part"]:
            yield from self._scores(Part(given["part"]))
        if given["timing"]:
            yield from self._times(Timing(given["timing"]), given["band"])

    def _scores(self, part: Part) -> Iterator[Condition]:
        """Without a score, the studies that have one."""
        score, automatic = self.cleaned_data["score"], self.cleaned_data["automatic_score"]
        yield _score("", part, score)
        if automatic is not None or "compared" in self.cleaned_data["only"]:
            yield _score(AUTOMATIC, part, automatic)

    def _times(self, timing: Timing, band: int | None) -> Iterator[Condition]:
        """Without a band, the studies that have a time."""
        clock = CLOCKS[timing]
        yield clock.title.lower(), clock.among
        words = clock.untimed.lower() if band == UNTIMED else ""
        yield words, Q(**{f"{clock.column}__isnull": band == UNTIMED})
        if band is not None and band != UNTIMED:
            start, *later = (1000 * seconds for seconds in clock.band_starts_s[band:])
            words = wording.bands(clock.band_starts_s)[band]
            yield words, GreaterThanOrEqual(clock.milliseconds, start)
            if later:
                yield "", LessThan(clock.milliseconds, later[0])


def _is_in(group: Group) -> Any:
    if group.dimension is Dimension.MONTH:
        return StartsWith(Cast("performed_on", TextField()), f"{group.name}-")
    return Q((str(group.dimension), group.name))


def _score(side: str, part: Part, score: int | None) -> Condition:
    first, *others = (F(side + name) for name in (Segment if part is Part.TOTAL else [part]))
    value, name = sum(others, first), f"{side.replace('_', ' ')}{part.label.lower()} score"
    if score is None:
        return f"{name} known", IsNull(value, False)
    if score == MISSING:
        return f"no {name}", IsNull(value, True)
    return f"{name} {score}", Exact(value, score)
