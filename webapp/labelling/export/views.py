"""Ask for an export, follow it, and download it."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.jobs.celery import Queue, wake
from webapp.jobs.optional import problem_counts, tally
from webapp.labelling.export.download import parts_to_send, voided_parts, zipped
from webapp.labelling.export.sheets import closed_scores, exported_stills, studies_to_export
from webapp.labelling.models import Export, ExportPart
from webapp.labelling.retention import EXPORT_KEPT, delete_exports
from webapp.labelling.signed import signed_studies


class ExportForm(forms.Form):
    signed = forms.IntegerField(
        label="Signed studies, at most",
        help_text="The last signed come first. Labels and blinded scores are not limited.",
        min_value=0,
        max_value=2000,
        initial=200,
    )
    videos = forms.BooleanField(
        label="With videos",
        help_text="Blinded and signed scores need them. They take long; training needs none.",
        required=False,
        initial=True,
    )


@allow(Role.CLINICIAN)
@require_http_methods(["GET", "HEAD", "POST"])
def export_page(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        _start(request, form.cleaned_data["videos"], form.cleaned_data["signed"])
        return redirect("labels-export")
    context: dict[str, object] = {
        "form": form,
        "tab": "export",
        "pictures": exported_stills().count(),
        "scores": closed_scores().count(),
        "signed": signed_studies().count(),
    }
    if export := Export.objects.last():
        context |= {
            "export": export,
            "parts": tally(export.parts.all()) | export.parts.aggregate(bytes=Sum("size")),
            "problems": problem_counts(export.parts.all()),
            "voided": voided_parts(export).count(),
            "kept_until": export.asked_at + EXPORT_KEPT,
        }
    return render(request, "labelling/export.html", context)


@allow(Role.CLINICIAN)
@require_safe
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    if not (export := Export.objects.filter(pk=pk).first()):
        messages.error(request, "That export has been deleted or replaced.")
        return redirect("labels-export")
    if export.parts.exclude(due_at=None).exists():
        messages.error(request, "The export is not ready yet.")
        return redirect("labels-export")
    shown = parts_to_send(export).values_list("study", flat=True)
    record_request(request, Action.EXPORTED, detail="Labels, under pseudonyms.", shown=shown)
    disposition = content_disposition_header(True, "clearlumen-labels.zip")
    return StreamingHttpResponse(
        zipped(export), content_type="application/zip", headers={"Content-Disposition": disposition}
    )


@allow(Role.CLINICIAN)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    delete_exports(Export.objects.filter(pk=get_object_or_404(Export, pk=pk).pk))
    record_request(request, Action.EXPORTED, detail="The export of labels was deleted.")
    return redirect("labels-export")


def _start(request: HttpRequest, videos: bool, most_signed: int) -> None:
    if not (studies := studies_to_export(videos, most_signed)):
        messages.error(request, "There is nothing to export yet.")
        return
    with transaction.atomic():
        if ExportPart.objects.exclude(due_at=None).exists():
            messages.error(request, "An export is being made. Wait for it, or stop it.")
            return
        delete_exports(Export.objects.all())
        export, now = Export.objects.create(videos=videos), timezone.now()
        ExportPart.objects.bulk_create(
            (ExportPart(export=export, study_id=study, due_at=now) for study in studies), 1000
        )
        detail = f"An export of labels from {len(studies)} studies was asked for."
        record_request(request, Action.EXPORTED, detail=detail, new={"videos": videos})
        wake(Queue.ANALYSIS)
