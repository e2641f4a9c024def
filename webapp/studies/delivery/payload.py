"""The files of one delivery."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from pydicom import uid

from dicom_node.objects.header import Header, read_header
from dicom_node.services.commitment import Reference
from webapp.jobs.presence import scratch_folder
from webapp.peers.options import ResultKind
from webapp.storage import StagedFiles, local_copies
from webapp.studies.models import Delivery, Withdrawal

KINDS = {
    uid.ComprehensiveSRStorage: ResultKind.SR,
    uid.EncapsulatedPDFStorage: ResultKind.PDF,
    uid.SegmentationStorage: ResultKind.SEG,
}


@contextmanager
def payload_of(delivery: Delivery) -> Iterator[dict[Path, Reference]]:
    """In the order to send them: a report comes after what it cites."""
    if delivery.withdrawal:
        evidence, documents = [], _written(delivery.withdrawal)
    else:
        evidence = delivery.result.evidence_files
        documents = delivery.report.dicom_files if delivery.report else [delivery.result.sr_file]
    with local_copies([*evidence, *documents]) as paths:
        headers = {path: read_header(path) for path in paths}
        if delivery.report and documents:
            needed = _cited_by(headers[paths[-1]]) - _held(delivery)
            for path in paths[: len(evidence)]:
                if headers[path].instance_uid not in needed:
                    del headers[path]
        yield {
            path: Reference(header.sop_class_uid, header.instance_uid)
            for path, header in headers.items()
            if (delivery.withdrawal and path == paths[-1])  # whoever had anything needs this SR
            or KINDS.get(header.sop_class_uid, ResultKind.IMAGES) in delivery.archive.kinds
        }


def _written(withdrawal: Withdrawal) -> list[str]:
    """Written when it is first sent, so that withdrawing a result needs only the database."""
    from clearlumen.results import write_retraction  # highdicom is slow to load

    if withdrawal.dicom_files:
        return withdrawal.dicom_files
    withdrawn = (each.report or each.result for each in withdrawal.deliveries.order_by("id"))
    with (
        TemporaryDirectory(dir=scratch_folder()) as folder,
        local_copies(dict.fromkeys(each.sr_file for each in withdrawn)) as earlier,
        StagedFiles("results") as staged,
    ):
        written = write_retraction(earlier, withdrawal.reason, Path(folder), seed=uuid4().hex)
        names = [staged.add(path, ".dcm") for path in written.paths]
        # Its delivery to another peer may have been quicker.
        if Withdrawal.objects.filter(pk=withdrawal.pk, dicom_files=[]).update(dicom_files=names):
            staged.confirm()
    withdrawal.refresh_from_db()
    return withdrawal.dicom_files


def _cited_by(report: Header) -> set[str]:
    elements = report.dataset.iterall()
    return {each.value for each in elements if each.keyword == "ReferencedSOPInstanceUID"}


def _held(delivery: Delivery) -> set[str]:
    delivered = delivery.result.deliveries.filter(
        peer=delivery.peer, withdrawal=None, outcome=Delivery.Outcome.DELIVERED
    )
    return {instance_uid for each in delivered for _, instance_uid in each.references}
