"""What a STOW-RS sender is told about its objects (PS3.18 10.5.3)."""

from collections.abc import Sequence
from http import HTTPStatus
from xml.etree.ElementTree import Element, SubElement, tostring

from pydicom import Dataset

from dicom_node.net import status
from dicom_node.objects.attributes import item
from dicom_node.services.commitment import CommitmentReport, Reference
from dicom_node.services.receiving import Receipt
from dicom_node.web.multipart import DICOM_JSON

DICOM_XML = "application/dicom+xml"


def answer_for(receipts: Sequence[Receipt], accept: str) -> tuple[HTTPStatus, str, str]:
    """The status, the content and its type."""
    named = [(Reference(each.sop_class_uid, each.instance_uid), each.code) for each in receipts]
    held = [reference for reference, code in named if not code]
    failed = {reference: code for reference, code in named if code and reference.instance_uid}
    answer = CommitmentReport(held, failed).as_dataset()
    if unnamed := [code for reference, code in named if not reference.instance_uid]:
        answer.OtherFailuresSequence = [item(FailureReason=code) for code in unnamed]

    if any(status.is_transient(each.code) for each in receipts):
        code = HTTPStatus.SERVICE_UNAVAILABLE  # many senders take any 2xx as leave to delete
    elif len(held) == len(receipts):
        code = HTTPStatus.OK
    else:
        code = HTTPStatus.ACCEPTED if held else HTTPStatus.CONFLICT
    if DICOM_XML in accept and "json" not in accept:
        root = Element("NativeDicomModel", xmlns="http://dicom.nema.org/PS3.19/models/NativeDICOM")
        return code, tostring(_filled(root, answer), "unicode"), DICOM_XML
    return code, answer.to_json(), DICOM_JSON


def _filled(parent: Element, dataset: Dataset) -> Element:
    for each in dataset:
        names = {"tag": f"{each.tag:08X}", "vr": str(each.VR), "keyword": each.keyword}
        attribute = SubElement(parent, "DicomAttribute", names)
        if each.VR == "SQ":
            for number, nested in enumerate(each.value, 1):
                _filled(SubElement(attribute, "Item", number=str(number)), nested)
        else:
            SubElement(attribute, "Value", number="1").text = str(each.value)
    return parent
