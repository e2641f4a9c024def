"""What leaves the study page: pictures, signed PDFs, and results sent on request."""

from io import BytesIO

from django.conf import settings
from django.contrib import messages
from django.forms import ModelChoiceField, ValidationError
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_safe

from dicom_node.results.signed import read_pdf
from ml.errors import InputError
from webapp.accounts.roles import Role, allow
from webapp.audit.actions import Action
from webapp.audit.trail import asked_by, record_request
from webapp.peers.models import Peer
from webapp.playback.viewings import record_picture
from webapp.review.drafts import PageState
from webapp.review.pdf import render_pdf
from webapp.review.views.editing import changes_study
from webapp.storage import local_copies
from webapp.studies.delivery import send_results
from webapp.studies.models import KeyPicture, Report, Study


@allow(Role.CLINICIAN)
@require_safe
def key_picture(request: HttpRequest, pk: int, layer: str) -> FileResponse:
    picture = get_object_or_404(KeyPicture.objects.select_related("result__study"), pk=pk)
    record_picture(request, picture.result.study)
    try:
        return FileResponse(getattr(picture, layer).open("rb"))
    except FileNotFoundError as error:
        raise Http404 from error


@allow(Role.CLINICIAN)
@require_safe
def report_pdf(request: HttpRequest, pk: int, version: int) -> HttpResponseBase:
    report = get_object_or_404(Report.objects.select_related("study"), study=pk, version=version)
    if report.study.is_withdrawn:
        messages.error(request, "The study is withdrawn, and its reports with it.")
        return redirect(report.study)
    try:
        pdf = _pdf_of(report)
    except FileNotFoundError:
        messages.error(request, "The PDF is missing from the storage. Tell an administrator.")
        return redirect(report.study)
    record_request(request, Action.DOWNLOADED, report.study, detail=f"PDF of version {version}.")
    name = f"bowel-preparation-{pk}-version-{version}.pdf"
    return FileResponse(BytesIO(pdf), as_attachment=True, filename=name)


def _pdf_of(report: Report) -> bytes:
    if not report.pdf_file:  # the demo's history stores none
        return render_pdf(report, settings.ENVIRONMENT.organisation)
    with local_copies([report.pdf_file]) as [path]:
        return read_pdf(path)


@changes_study
def send(request: HttpRequest, study: Study, shown: PageState) -> HttpResponse:
    try:
        peer = ModelChoiceField(Peer.objects.filter(active=True)).clean(request.POST.get("peer"))
        send_results(study, peer, **asked_by(request))
    except ValidationError:
        messages.error(request, "Choose one of the listed archives.")
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, f"Queued for {peer.ae_title}.")
    return redirect(study)
