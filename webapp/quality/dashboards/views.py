"""The pages that show figures, and their exports."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Q
from django.forms import HiddenInput
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.common.spreadsheets import csv_response, xlsx_response
from webapp.quality.dashboards import exports
from webapp.quality.dashboards.drilldown import DrilldownForm
from webapp.quality.figures import agreement, figures, rates, scores, times
from webapp.quality.figures.times import CLOCKS, Timing
from webapp.quality.indicators import Indicator
from webapp.quality.selection import Selection, SelectionForm, known_names
from webapp.quality.study_table import Facts, load_study_table
from webapp.quality.targets import current_targets

PAGE_SIZE = 50
_LONGEST_FILTER = 30  # in the name of a file
TOPICS: dict[str, tuple[str, Facts]] = {
    **{each: (each.rules.title, rates.facts_of(each)) for each in Indicator},
    "scores": ("Scores", scores.FACTS),
    "agreement": ("The model against signed scores", agreement.FACTS),
    **{timing: (clock.title, times.facts_of(timing)) for timing, clock in CLOCKS.items()},
}
View = Callable[..., HttpResponseBase]


def selecting(form_class: type[SelectionForm]) -> Callable[[View], View]:
    """For every role. The view gets a valid form; one that is not goes back with its errors."""

    def decorate(view: View) -> View:
        @allow(*Role)
        @require_safe
        @wraps(view)
        def select(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if (form := form_class(request.GET)).is_valid():
                return view(request, form, **arguments)
            form.offer(known_names())
            return render(request, "quality/dashboard.html", {"form": form}, status=400)

        return select

    return decorate


@selecting(SelectionForm)
def dashboard(request: HttpRequest, form: SelectionForm, topic: str) -> HttpResponseBase:
    selection, targets, by = form.selection, current_targets(), form.selection.by
    title, facts = TOPICS[topic]
    among = Indicator(topic).rules.among if topic in list(Indicator) else Q()
    study_table = load_study_table(selection, facts, among)
    found: Any
    match topic:
        case "preparation" | "intubation" | "repeats":
            found, topic = rates.rate_figures(study_table, by, Indicator(topic), targets), "rate"
        case "scores":
            found = scores.score_figures(study_table, by)
        case "agreement":
            found = agreement.agreement_figures(study_table)
            form.fields["by"].widget = HiddenInput()  # this page has breakdowns of its own
        case _:
            found, topic = times.time_figures(study_table, by, Timing(topic)), "times"
    record_request(request, Action.QUALITY_VIEWED, detail=selection.description())
    # A table of every study has met every name, which spares a second scan.
    form.offer(known_names() if selection.narrowing() or among else study_table.names)
    context = {
        "form": form,
        "title": title,
        "found": found,
        "targets": targets,
        "section": f"quality/{topic}.html",
        "periods": _periods(selection),
        "tables": list(exports.TABLES),
    }
    return render(request, "quality/dashboard.html", context | _links(selection))


@selecting(SelectionForm)
def report(request: HttpRequest, form: SelectionForm) -> HttpResponseBase:
    _record_export(request, "report", form.selection.description())
    context = dict(figures(form.selection)) | _links(form.selection)
    return render(request, "quality/report.html", context)


@selecting(SelectionForm)
def workbook(request: HttpRequest, form: SelectionForm) -> HttpResponseBase:
    _record_export(request, "figures as XLSX", form.selection.description())
    return xlsx_response(_file_name("figures", form), *exports.workbook(figures(form.selection)))


@selecting(SelectionForm)
def table(request: HttpRequest, form: SelectionForm, name: str) -> HttpResponseBase:
    if name not in exports.TABLES:
        raise Http404
    description = form.selection.description()
    _record_export(request, f"{name} as CSV", description)
    found = exports.table(name, figures(form.selection))
    return csv_response(_file_name(name, form), exports.with_selection(found, description))


@selecting(DrilldownForm)
def studies(request: HttpRequest, form: DrilldownForm) -> HttpResponseBase:
    page = Paginator(form.rows(), PAGE_SIZE).get_page(request.GET.get("page"))
    record_request(request, Action.QUALITY_VIEWED, detail=f"List: {form.description()}")
    context = {"page": page, "description": form.description()}
    return render(request, "quality/studies.html", context | _links(form.selection))


@selecting(DrilldownForm)
def studies_file(request: HttpRequest, form: DrilldownForm, kind: str) -> HttpResponseBase:
    _record_export(request, f"list as {kind.upper()}", form.description())
    respond = xlsx_response if kind == "xlsx" else csv_response
    return respond(
        _file_name("studies", form), exports.with_selection(form.table(), form.description())
    )


def _record_export(request: HttpRequest, what: str, description: str) -> None:
    record_request(request, Action.EXPORTED, detail=f"Quality {what}: {description}")


def _file_name(what: str, form: SelectionForm) -> str:
    start, end = form.selection.start, form.selection.end
    filters = (slugify(value)[:_LONGEST_FILTER] for value in form.selection.filters().values())
    period = f"{start or 'start'}-to-{end or timezone.localdate()}"
    return "-".join(filter(None, ["quality", what, *filters, period]))


def _links(selection: Selection) -> dict[str, Any]:
    query = urlencode(selection.parameters())
    studies_link = f"{reverse('quality-studies')}?{query}{query and '&'}"
    return {"selection": selection, "query": query and f"?{query}", "studies_address": studies_link}


def _periods(selection: Selection) -> list[tuple[str, str, bool]]:
    """Each one's name and query, and whether it is selected."""
    today = timezone.localdate()
    month, year = today.replace(day=1), today.replace(month=1, day=1)
    month_end, year_end = month - timedelta(days=1), year - timedelta(days=1)
    periods = {
        "All time": (None, None),
        "Last month": (month_end.replace(day=1), month_end),
        "Last 12 full months": (month.replace(year=month.year - 1), month_end),
        str(year.year): (year, None),
        str(year_end.year): (year.replace(year=year_end.year), year_end),
    }
    others = {
        name: selection.model_copy(update={"start": start, "end": end})
        for name, (start, end) in periods.items()
    }
    return [
        (name, urlencode(each.parameters()), each == selection) for name, each in others.items()
    ]
