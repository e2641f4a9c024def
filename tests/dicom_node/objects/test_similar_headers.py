from io import BytesIO

import pytest
from pydicom import Dataset, uid

from dicom_node.errors import DicomError
from dicom_node.objects import similar_headers
from dicom_node.objects.header import OF_EACH_IMAGE, parse_header
from dicom_node.objects.similar_headers import SimilarHeaders
from tests.dicom_node.objects import dataset

FIRST = {
    "SOPClassUID": uid.VLEndoscopicImageStorage,
    "SOPInstanceUID": "1.2.9",
    "SeriesInstanceUID": "1.3.9",
    "SpecificCharacterSet": "ISO_IR 192",
    "PatientName": "Zoë^Ng",
    "PatientID": "17",
    "StudyDescription": "Capsule",
    "ImageComments": "",
    **dict.fromkeys(["InstanceNumber", "SeriesNumber"], 9),
    **dict.fromkeys(["AcquisitionDate", "ContentDate", "SeriesDate"], "20260101"),
    **dict.fromkeys(["AcquisitionTime", "ContentTime", "SeriesTime"], "1200"),
    "AcquisitionDateTime": "",
    "PixelData": b"ab",
}
OTHER_VALUES = {"UID": "1.2.1000", "Number": 1000, "DateTime": "20260203040506"}
OTHER_VALUES |= {"Date": "20260102", "Time": "120001.25", "Comments": "Zoë"}


def image(syntax=uid.ExplicitVRLittleEndian, private=b"00", **changes):
    made, code = dataset(syntax, **FIRST | changes), Dataset()
    made.private_block(0x0011, "Maker", create=True).add_new(1, "OB", private)
    code.CodeMeaning = "Colon"
    made.AnatomicRegionSequence = [code]
    made["AnatomicRegionSequence"].is_undefined_length = True
    made.save_as(file := BytesIO(), enforce_file_format=True)
    return file.getvalue()


def outcome(parse, content):
    try:
        header = parse(file := BytesIO(content))
    except DicomError as error:
        return str(error)
    lazy = header.acquired_at, header.instance_number, header.series_number
    return header, lazy, list(header.dataset), list(header.dataset.file_meta), file.tell()


def after(first):
    headers = SimilarHeaders()
    headers.parse(BytesIO(first))
    return headers.parse


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
def test_what_differs_from_image_to_image_is_read_without_parsing(syntax, monkeypatch):
    parse = after(first := image(syntax))
    monkeypatch.delattr(similar_headers, "parse_header")
    others = [image(syntax, private=b"longer"), first]
    for keyword in (*OF_EACH_IMAGE, "ImageComments"):
        value = next(value for end, value in OTHER_VALUES.items() if keyword.endswith(end))
        others.append(image(syntax, **{keyword: value}))
    for other in others:
        assert outcome(parse, other) == outcome(parse_header, other)


@pytest.mark.parametrize(
    "changes",
    [
        {"PatientID": "18"},
        {"StudyInstanceUID": "1.2.3.5"},
        {"NumberOfFrames": 2},
        {"ContentTime": None},
        {"SOPInstanceUID": "1..2"},
        {"SeriesInstanceUID": ""},
        {"RequestedProcedureDescription": "Screening"},  # after all that the first has
        {"syntax": uid.ImplicitVRLittleEndian},
    ],
)
@pytest.mark.filterwarnings("ignore:Invalid value")
def test_any_other_difference_shows(changes):
    first, other = image(), image(**changes)
    assert outcome(after(first), other) == outcome(parse_header, other)
    assert outcome(after(first), other) != outcome(parse_header, first)


def test_a_header_that_is_cut_short_is_not_completed_from_the_last():
    first = image()
    cut = first[: first.index(b"1.2.3.4")]
    assert "missing" in outcome(after(first), cut)
