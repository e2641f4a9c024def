"""Turn a review into a signed report, with its documents, and queue its deliveries."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from clearlumen.drawing.summary import signed_summary
from clearlumen.wording import result_in_words
from dicom_node.objects.header import read_header
from dicom_node.results.signed import Review, Signature, write_signed
from ml.findings import Corrections, Indication
from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import record_request
from webapp.jobs.presence import scratch_folder
from webapp.playback.tracks import track_of
from webapp.review.drafts import PageState, audited_values, locked_reading
from webapp.review.models import Draft
from webapp.review.pdf import render_pdf
from webapp.review.state import ReviewState
from webapp.storage import StagedFiles, local_copies
from webapp.studies.analysis.reporting import patient_of
from webapp.studies.changes import Change, announce
from webapp.studies.delivery import last_report_sent, queue_deliveries
from webapp.studies.models import Report, Study
from webapp.studies.summary import summarise


def sign(request: HttpRequest, review: ReviewState, shown: PageState) -> None:
    """The documents are written first, so the study is locked only for a moment."""
    user, previous = request.user, review.study.report
    assert isinstance(user, User)
    report = Report(
        study=review.study,
        result=review.result,
        previous=previous,
        version=previous.version + 1 if previous else 1,
        amendment_reason=review.amendment_reason,
        signer=user.username,
        signer_name=user.get_full_name(),
        findings_json=review.findings.model_dump(mode="json"),
        corrections_json=review.corrections.model_dump(mode="json"),
        advice_json=review.advice.model_dump(mode="json"),
        exclusions=[each.value for each in review.corrections.exclusions],
    )
    with StagedFiles("reports") as staged:
        _write_documents(report, user, staged)
        with transaction.atomic(durable=True):
            study = locked_reading(review.study, shown).study
            report.save()
            Draft.objects.filter(study=study).delete()
            study.report = report
            summarise(study)
            _keep_indication(study, report)
            _audit(request, report)
            queue_deliveries(study)
            announce(study, Change.SIGNED)
        staged.confirm()


def _keep_indication(study: Study, report: Report) -> None:
    """The signer's word outranks the header and any import."""
    if report.corrections.indication or report.advice.indication is not Indication.UNKNOWN:
        study.indication = report.advice.indication.value
        study.save(update_fields=["indication"])


def _write_documents(report: Report, user: User, staged: StagedFiles) -> None:
    signature = Signature(
        family_name=user.last_name or user.username,
        given_name=user.first_name if user.last_name else "",
        user_name=user.username,
        organisation=settings.ENVIRONMENT.organisation,
        at=timezone.localtime(report.signed_at),
        version=report.version,
        amendment_reason=report.amendment_reason,
    )
    review = Review(
        report.result.findings,
        report.corrections,
        report.findings,
        signature,
        report.advice.indication,
        report.advice.text,
    )
    track = None
    with suppress(OSError):
        track = track_of(report.result)
    summary = signed_summary(review, track, report.signed_by)
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        local_copies([report.result.sr_file, *_predecessors(report)]) as paths,
    ):
        automatic, *predecessors = map(read_header, paths)
        pdf = render_pdf(report, settings.ENVIRONMENT.organisation)
        # Where no new result has been made since, the automatic SR names the former patient.
        patient = patient_of(report.study) if report.study.former_patients else None
        files = write_signed(
            review,
            pdf,
            automatic,
            predecessors,
            Path(folder),
            summary=summary,
            seed=uuid4().hex,
            patient=patient,
        )
        report.report_uid = files.report_uid
        report.dicom_files = [staged.add(path, ".dcm") for path in files.paths]


def _predecessors(report: Report) -> list[str]:
    """The version it amends, the result it is the first to verify, and what archives last got."""
    previous = report.previous
    names = [previous.sr_file] if previous and previous.sr_file else []
    if previous is None or previous.result_id != report.result_id:
        names.append(report.result.sr_file)
    return list(dict.fromkeys(names + last_report_sent(report.study)))


def _audit(request: HttpRequest, report: Report) -> None:
    if previous := report.previous:
        old = audited_values(previous.corrections, previous.findings)
    else:
        old = audited_values(Corrections(), report.result.findings)
    new = audited_values(report.corrections, report.findings)
    detail = f"Version {report.version}: {result_in_words(report.findings)}."
    detail = f"{detail} {report.amendment_reason}".strip()
    record_request(request, Action.SIGNED, report.study, detail=detail, old=old, new=new)
