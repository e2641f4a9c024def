"""Choose a spreadsheet, read its preview, and confirm it."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from ml.errors import InputError
from webapp.accounts.models import user_of
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.quality.imports.applying import apply
from webapp.quality.imports.plan import LINES, MAX_ROWS, Status, plan, studies_of
from webapp.quality.models import Preview
from webapp.quality.wording import studies

PREVIEW_PAGE = 100
# Not auditors: a regimen of their choosing would tie an accession number to its pseudonym.
IMPORTERS = (Role.ADMINISTRATOR, Role.CLINICIAN)


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Spreadsheet",
        help_text=f"XLSX, CSV or Unicode Text, with up to {MAX_ROWS:,} rows.",
        widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"}),
    )
    skip_unknown = forms.BooleanField(
        label="Skip rows whose accession number no study has",
        help_text="For a list that also holds procedures without a video.",
        required=False,
    )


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
            detail, shown = f"Import preview, {len(lines)} rows", studies_of(lines)
            record_request(request, Action.SEARCHED, detail=detail, shown=shown)
            if unread:  # one of them may be a misspelt heading
                messages.warning(request, f"Columns not read: {', '.join(unread)}.")
            lines.sort(key=lambda line: list(Status).index(line.status))
            stored = LINES.dump_python(lines, mode="json")
            waiting = Preview.objects.create(author=user_of(request), lines=stored)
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
            messages.success(request, f"Imported: {studies(apply(request, lines))} changed.")
    except InputError as error:
        messages.error(request, str(error))
    own.delete()
    return redirect("quality-import")
