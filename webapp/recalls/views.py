"""The list of recalls, a recall's own page, and the site's intervals."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.common.spreadsheets import csv_response, xlsx_response
from webapp.recalls.changes import set_status
from webapp.recalls.export import booking_list
from webapp.recalls.forms import LISTS, IntervalForm, ListForm, RepeatForm, StatusForm
from webapp.recalls.intervals import Intervals, current_intervals
from webapp.recalls.models import Recall, Status
from webapp.recalls.repeats import offered_repeats

PAGE_SIZE = 50
METHODS = ["GET", "HEAD", "POST"]


@allow(Role.CLINICIAN)
@require_safe
def recall_list(request: HttpRequest) -> HttpResponse:
    form = ListForm(request.GET)
    page = Paginator(form.recalls(), PAGE_SIZE).get_page(request.GET.get("page"))
    counts = form.narrowed().aggregate(
        **{f"n_{name}": Count("pk", filter=wanted) for name, (_, wanted) in LISTS.items()}
    )
    shown = [each.study_id for each in page]
    record_request(request, Action.LISTED, detail=form.description(), shown=shown)
    context = {
        "form": form,
        "page": page,
        "rows": offered_repeats(page).items(),
        "lists": [(name, label, counts[f"n_{name}"]) for name, (label, _) in LISTS.items()],
    }
    return render(request, "recalls/list.html", context, status=400 if form.errors else 200)


@allow(Role.CLINICIAN)
@require_safe
def recall_file(request: HttpRequest, kind: str) -> HttpResponseBase:
    if not (form := ListForm(request.GET)).is_valid():
        return redirect(f"{reverse('recalls')}?{request.GET.urlencode()}")
    recalls = list(form.recalls())
    detail, shown = f"{form.description()}, as {kind.upper()}", [each.study_id for each in recalls]
    record_request(request, Action.EXPORTED, detail=detail, shown=shown)
    respond = xlsx_response if kind == "xlsx" else csv_response
    return respond(f"recalls-{timezone.localdate()}", booking_list(recalls))


@allow(Role.CLINICIAN)
@require_http_methods(METHODS)
def recall_page(request: HttpRequest, pk: int) -> HttpResponse:
    recall = get_object_or_404(Recall.objects.select_related("study__report", "repeat"), pk=pk)
    if (chosen := RepeatForm(request.POST)).is_valid():
        version, repeat_id = chosen.cleaned_data["version"], chosen.cleaned_data["repeat"]
        return _change(
            request, recall, version, status=Status.DONE, note=recall.note, repeat_id=repeat_id
        )
    form = StatusForm(recall, request.POST or None)
    if form.is_valid():
        return _change(request, recall, **form.cleaned_data)
    later = offered_repeats([recall])[recall]
    shown = [each.pk for each in later]
    record_request(request, Action.VIEWED, recall.study, detail="Its recall.", shown=shown)
    context = {
        "recall": recall,
        "study": recall.study,
        "form": form,
        "later": later,
        "events": recall.study.events.filter(action=Action.RECALL_CHANGED),
    }
    return render(request, "recalls/recall.html", context)


def _change(request: HttpRequest, recall: Recall, version: int, **change: Any) -> HttpResponse:
    recall.version = version
    try:
        set_status(recall, **change, **asked_by(request))
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, "The recall is saved.")
    return redirect(recall)


@allow(Role.ADMINISTRATOR)
@require_http_methods(METHODS)
def intervals_page(request: HttpRequest) -> HttpResponse:
    intervals = current_intervals()
    old = _audited(intervals)
    forms = {
        indication: IntervalForm(
            request.POST or None, instance=interval, prefix=indication, label_suffix=""
        )
        for indication, interval in intervals.items()
    }
    if not all(form.is_valid() for form in forms.values()):
        return render(request, "recalls/intervals.html", {"forms": forms})
    if (new := _audited(intervals)) != old:
        with transaction.atomic():
            for form in forms.values():
                form.save()
            detail = "Recall intervals"
            record_request(request, Action.SETTING_CHANGED, detail=detail, old=old, new=new)
    messages.success(request, "The intervals are saved.")
    return redirect("recall-intervals")


def _audited(intervals: Intervals) -> dict[str, str]:
    return {name.value: f"{each} ({each.source})" for name, each in intervals.items()}
