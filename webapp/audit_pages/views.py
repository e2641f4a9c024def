"""A patient's ID stays out of addresses, as on the worklist: they hold a key into the session."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from webapp.accounts.roles import Role, allow
from webapp.atna.forwarding import backlog
from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.audit.trail import LONGEST_NAME, record_request
from webapp.audit_pages import export
from webapp.audit_pages.forms import NO_ISSUER, TrailForm
from webapp.audit_pages.paging import page_of
from webapp.audit_pages.viewers import ACCESS_TYPES, viewers
from webapp.common.spreadsheets import csv_response, xlsx_response
from webapp.studies.models import Study
from webapp.studies.search import matching
from webapp.worklist import searches

STUDIES_SHOWN = 20
SEARCH_IS_GONE = "That search has expired. Enter the patient again."
ALARMS = [Action.TRAIL_CUT, Action.RESTORED]


@allow(Role.ADMINISTRATOR)
@require_GET
def trail(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    page = page_of(form.events(), request.GET)
    shown = [event.study_id for event in page.entries if event.study_id]
    record_request(request, Action.AUDIT_VIEWED, detail=form.description(), shown=shown)
    context = {"form": form, "page": page, "backlog": backlog()}
    return render(request, "audit_pages/trail.html", context | _integrity())


@allow(Role.ADMINISTRATOR)
@require_GET
def patient(request: HttpRequest) -> HttpResponse:
    form = _form(request)
    context: dict[str, Any] = {"form": form, "access_types": ACCESS_TYPES, "no_issuer": NO_ISSUER}
    if text := form.cleaned_data.get("patient"):
        context |= _found(form, text)
        if form.holders and form.chosen:
            context |= {"viewers": viewers(form.events())}
            context["page"] = page_of(form.events(), request.GET)
        shown = [study.pk for study in context["studies"]]
        shown += [each.correction.study_id for each in context["misfilings"]]
        record_request(request, Action.AUDIT_VIEWED, detail=f"Who saw: {text}", shown=shown)
    return render(request, "audit_pages/patient.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def search(request: HttpRequest, page: str) -> HttpResponse:
    """Turn a form into an address."""
    query = {
        name: text[: LONGEST_NAME + 1]
        for name in TrailForm.base_fields
        if (text := request.POST.get(name, "").strip())
    }
    if text := query.pop("patient", ""):
        query["search"] = searches.remember(request.session, text)
    return redirect(reverse(page, query=query))


@allow(Role.ADMINISTRATOR)
@require_GET
def download(request: HttpRequest, kind: str) -> HttpResponseBase:
    form = _form(request)
    events, back = form.events(), reverse("audit", query=request.GET)
    if not form.is_valid() or (kind == "summary" and not form.chosen):
        return redirect(back)
    if kind == "xlsx" and events.order_by().values("pk")[export.MOST_XLSX_ROWS :].exists():
        limit = f"A workbook holds at most {export.MOST_XLSX_ROWS:,} entries."
        messages.warning(request, f"{limit} Narrow the filter, or export CSV.")
        return redirect(back)
    shown = events.exclude(study=None).order_by().values_list("study", flat=True).distinct()
    detail = f"{kind.upper()}. {form.description()}"
    record_request(request, Action.AUDIT_EXPORTED, detail=detail, shown=list(shown))
    summaries = [export.summary(form.chosen, events)] if form.chosen and kind != "csv" else []
    if kind == "xlsx":
        return xlsx_response("audit-trail", *summaries, export.table(events))
    if kind == "summary":
        return csv_response("who-saw-the-patient", *summaries)
    return csv_response("audit-trail", export.table(events))


def _found(form: TrailForm, text: str) -> dict[str, Any]:
    """The chosen patient's studies, or else studies by which to choose one."""
    patients = [form.chosen] if form.chosen else form.holders
    if form.holders:
        ids = [pk for each in patients for pk in _latest_ids(each.studies)]
    else:  # the ID alone comes from an index, so a name that nobody has reads no study
        ids = _latest_ids(Study.objects.filter(matching(text)))
    return {
        "text": text,
        "patient": form.chosen if form.holders else None,
        "count": sum(each.studies.count() for each in patients),
        "studies": Study.objects.filter(pk__in=ids),
        "misfilings": [misfiling for each in patients for misfiling in each.misfilings],
    }


def _latest_ids(studies: QuerySet[Study]) -> list[int]:
    return list(studies.values_list("pk", flat=True)[:STUDIES_SHOWN])


def _form(request: HttpRequest) -> TrailForm:
    key = request.GET.get("search")
    text = searches.recall(request.session, key) if key else ""
    form = TrailForm(request.GET.dict() | {"patient": text or ""})
    form.full_clean()
    if text is None:
        form.add_error("patient", SEARCH_IS_GONE)
    return form


def _integrity() -> dict[str, Event | None]:
    """What the last verification found, and any loss that was noticed since."""
    verified = _latest(Action.TRAIL_VERIFIED)
    alarms = [each for each in map(_latest, ALARMS) if each]
    unseen = (each for each in alarms if not verified or each.at > verified.at)
    return {"verified": verified, "alarm": next(unseen, None)}


def _latest(action: Action) -> Event | None:
    return Event.objects.filter(action=action).order_by("-at").first()
