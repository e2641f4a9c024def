"""The files of one delivery."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydicom import uid

from dicom_node.commitment import Reference
from dicom_node.header import Header, read_header
from webapp.peers.options import Kind
from webapp.storage import local_copies
from webapp.studies.models import Delivery

KINDS = {
    uid.ComprehensiveSRStorage: Kind.SR,
    uid.EncapsulatedPDFStorage: Kind.PDF,
    uid.SegmentationStorage: Kind.SEG,
}


@contextmanager
def parcel_of(delivery: Delivery) -> Iterator[dict[Path, Reference]]:
    """In the order to send them: a report comes after what it cites."""
    evidence = delivery.result.dicom_files[:-1]
    documents = delivery.report.dicom_files if delivery.report else delivery.result.dicom_files[-1:]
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
            if KINDS.get(header.sop_class_uid, Kind.IMAGES) in delivery.peer.kinds
        }


def _cited_by(report: Header) -> set[str]:
    elements = report.dataset.iterall()
    return {each.value for each in elements if each.keyword == "ReferencedSOPInstanceUID"}


def _held(delivery: Delivery) -> set[str]:
    delivered = delivery.result.deliveries.filter(
        peer=delivery.peer, outcome=Delivery.Outcome.DELIVERED
    )
    return {instance_uid for each in delivered for _, instance_uid in each.references}
