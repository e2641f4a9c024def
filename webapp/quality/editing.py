"""The pages that change what the figures rest on: targets, names and imports."""

from collections import Counter
from typing import cast

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.quality import merging
from webapp.quality.imports.applying import apply
from webapp.quality.imports.plan import LINES, MAX_ROWS, Status, plan
from webapp.quality.models import Merge, Preview, TargetSettings
from webapp.quality.suggestions import suggestions
from webapp.quality.targets import TargetsForm, current_targets

PREVIEW_PAGE = 100
# Not auditors: a regimen of their choosing would tie an accession number to its pseudonym.
IMPORTERS = (Role.ADMINISTRATOR, Role.CLINICIAN)


class MergeForm(forms.Form):
    spelling = forms.ChoiceField(label="Merge this spelling")
    name = forms.ChoiceField(label="into this name")

    def __init__(self, request: HttpRequest, counts: dict[str, int]) -> None:
        super().__init__(request.POST or None, label_suffix="")
        names = [(name, f"{name} ({count:,})") for name, count in counts.items()]
        for field in self.fields.values():
            field.error_messages["invalid_choice"] = "No study has this name any more."
            field.choices = [("", "Choose"), *names]  # type: ignore[attr-defined]


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Spreadsheet",
        help_text=f"CSV in UTF-8, or XLSX. Up to {MAX_ROWS:,} rows.",
        widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"}),
    )
    skip_unknown = forms.BooleanField(
        label="Skip rows whose accession number no study has",
        help_text="For a list that also holds procedures without a video.",
        required=False,
    )


def _studies(count: int) -> str:
    return f"{count:,} {pluralize(count, 'study,studies')}"


@allow(Role.ADMINISTRATOR)
def targets(request: HttpRequest) -> HttpResponse:
    form = TargetsForm(request.POST or None, instance=TargetSettings.current(), label_suffix="")
    if not form.is_valid():
        return render(request, "quality/targets.html", {"form": form})
    if form.has_changed():
        with transaction.atomic():
            old = current_targets().model_dump()
            form.save()
            new = current_targets().model_dump()
            detail = "Quality targets"
            record_request(request, Action.SETTING_CHANGED, detail=detail, old=old, new=new)
    messages.success(request, "The targets are saved.")
    return redirect("quality-targets")


@allow(Role.ADMINISTRATOR)
def endoscopists(request: HttpRequest) -> HttpResponse:
    counts = merging.study_counts()
    form = MergeForm(request, counts)
    if form.is_valid():
        try:
            with transaction.atomic():
                done = merging.merge(**form.cleaned_data)
                _record_renaming(request, "Merged", done.spelling, done.name, len(done.study_ids))
            return redirect("quality-endoscopists")
        except InputError as error:
            form.add_error("name", str(error))
    context = {
        "form": form,
        "suggestions": [
            (*each, counts[each.spelling], counts[each.name]) for each in suggestions(counts)
        ],
        "merges": Merge.objects.defer("study_ids"),
    }
    return render(request, "quality/endoscopists.html", context)


@allow(Role.ADMINISTRATOR)
@require_POST
def undo_merge(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        with transaction.atomic():
            done = get_object_or_404(Merge.objects.select_for_update(), pk=pk)
            _record_renaming(request, "Merge undone", done.name, done.spelling, merging.undo(done))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("quality-endoscopists")


def _record_renaming(request: HttpRequest, what: str, old: str, new: str, count: int) -> None:
    detail = f"{what}: {_studies(count)} went from {old} to {new}."
    values = {"old": {"endoscopist": old}, "new": {"endoscopist": new}}
    record_request(request, Action.SETTING_CHANGED, None, detail=detail, **values)
    messages.success(request, detail)


@allow(*IMPORTERS)
def upload(request: HttpRequest) -> HttpResponse:
    data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    form = UploadForm(data, files, label_suffix="")
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            lines, unread = plan(file.name, file, skip_unknown=form.cleaned_data["skip_unknown"])
        except InputError as error:
            form.add_error("file", str(error))
        else:
            record_request(request, Action.SEARCHED, detail=f"Import preview, {len(lines)} rows")
            if unread:  # one of them may be a misspelt heading
                messages.warning(request, f"Columns not read: {', '.join(unread)}.")
            lines.sort(key=lambda line: list(Status).index(line.status))
            stored = LINES.dump_python(lines, mode="json")
            waiting = Preview.objects.create(author=cast(User, request.user), lines=stored)
            return redirect("quality-preview", waiting.pk)
    return render(request, "quality/import.html", {"form": form})


@allow(*IMPORTERS)
def preview(request: HttpRequest, pk: int) -> HttpResponse:
    own = Preview.objects.filter(pk=pk, author_id=request.user.pk)
    if not (waiting := own.first()):
        messages.warning(request, "That preview has been used, or has expired.")
        return redirect("quality-import")
    lines = LINES.validate_python(waiting.lines)
    if request.method != "POST":
        page = Paginator(lines, PREVIEW_PAGE).get_page(request.GET.get("page"))
        counts = Counter(line.status.value for line in lines)
        return render(request, "quality/preview.html", {"page": page, "counts": counts})
    try:
        if "confirm" in request.POST:
            messages.success(request, f"Imported: {_studies(apply(request, lines))} changed.")
    except InputError as error:
        messages.error(request, str(error))
    own.delete()
    return redirect("quality-import")
