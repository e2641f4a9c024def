"""A typed summary of everything before an object's pixel data."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from functools import cached_property
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset
from pydicom.filereader import read_dataset, read_preamble
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, SegmentationStorage

from dicom_node.errors import DicomError
from dicom_node.identity import MANUFACTURER
from dicom_node.objects.indication import indication_of
from dicom_node.objects.procedure import ProcedureHint, procedure_hint
from dicom_node.objects.values import day, integer, moment, text, texts, time_of_day
from dicom_node.syntaxes import DOCUMENT_CLASSES, VIDEO_CLASSES, VIDEO_FILE_SYNTAX, VIDEO_SYNTAXES
from ml.findings import Indication

# Looser than PS3.5 9.1 in one way: devices do write components with leading zeros.
_UID = re.compile(r"(?=.{1,64}\Z)[0-9]+(\.[0-9]+)*")
_PREAMBLE, _MARK = 128, b"DICM"
_FILE_META = re.compile(rb"\x02\0[\0-\x02]\0(UL|OB|UI|\x04\0\0\0)")  # its first element
_DATA_SET = re.compile(rb"\x08\0[\0-\x18]\0([A-Z]{2}.\0|.\0\0\0)", re.DOTALL)
_LARGEST_ELEMENT_IN_MEMORY = "16 MB"
MOST_READS = 2_000_000  # an element takes about two
MOST_BYTES = 256 << 20
LONGEST_TEXT = 512  # the standard allows 64, and a database index holds about 670
# The attributes that `for_image` lets differ.
OF_EACH_IMAGE = (
    *("SOPInstanceUID", "SeriesInstanceUID", "InstanceNumber", "SeriesNumber"),
    *("AcquisitionDateTime", "AcquisitionDate", "AcquisitionTime"),
    *("ContentDate", "ContentTime", "SeriesDate", "SeriesTime"),
)
# Short, since a sender is told only 64 characters.
_MEANINGS = {
    "SOPClassUID": "The code for the kind of object",
    "TransferSyntaxUID": "The code for the file's encoding",
    "StudyInstanceUID": "The study's identifier",
    "SeriesInstanceUID": "The series' identifier",
    "SOPInstanceUID": "The object's identifier",
    "PatientName": "The patient's name",
    "PatientID": "The patient's ID",
    "IssuerOfPatientID": "The ID's issuer",
    "AccessionNumber": "The accession number",
}


class ObjectKind(StrEnum):
    VIDEO = "video"
    MULTI_FRAME = "multi-frame"
    STILL = "still"
    OTHER = "other"


@dataclass(frozen=True, repr=False)  # a repr would carry patient data into logs
class Header:
    """Absent text is empty. Times are the device's local time."""

    study_uid: UID
    series_uid: UID
    instance_uid: UID
    sop_class_uid: UID
    transfer_syntax_uid: UID
    patient_name: str
    patient_id: str
    patient_id_issuer: str
    patient_sex: str
    patient_birth_date: date | None
    accession_number: str
    description: str
    physician: str
    device: str
    study_date: date | None
    study_time: time | None
    frame_count: int | None
    kind: ObjectKind
    is_ours: bool
    hint: ProcedureHint
    indication: Indication
    dataset: Dataset = field(compare=False)

    # Read when asked for, since receiving an image needs none of them.
    @cached_property
    def acquired_at(self) -> datetime | None:
        return _acquired_at(self.dataset)

    @cached_property
    def series_number(self) -> int | None:
        return integer(self.dataset, "SeriesNumber")

    @cached_property
    def instance_number(self) -> int | None:
        return integer(self.dataset, "InstanceNumber")


Parse = Callable[[BinaryIO], Header]


def is_dicom(path: Path) -> bool:
    """Also without its preamble or mark: FFmpeg would find the frames, but not the patient."""
    with path.open("rb") as file:
        return _begins_as_dicom(file.read(2 * _PREAMBLE))


def _begins_as_dicom(head: bytes) -> bool:
    places = (0, len(_MARK), _PREAMBLE, _PREAMBLE + len(_MARK))
    has_file_meta = any(_FILE_META.match(head, place) for place in places)
    return head.startswith(_MARK, _PREAMBLE) or has_file_meta or bool(_DATA_SET.match(head))


def parse_header(file: BinaryIO) -> Header:
    """Leaves the file at the start of the Pixel Data element."""
    try:
        _check_opening(file)
        header = summarise(
            pydicom.dcmread(
                file, defer_size=_LARGEST_ELEMENT_IN_MEMORY, stop_before_pixels=True, force=True
            )
        )
        _ = header.acquired_at, header.series_number, header.instance_number  # damage shows now
        return header
    except DicomError:
        raise
    except Exception as error:  # pydicom reports damage with a dozen built-in types
        if isinstance(error, OSError) and error.errno:
            raise
        raise DicomError("The DICOM header is damaged or cut short.") from error


def read_header(path: Path, parse: Parse = parse_header) -> Header:
    with _LimitedReader(path) as file:
        try:
            return parse(file)
        except DicomError:
            file.check()  # pydicom may have reported that error as damage
            raise


class _LimitedReader(BufferedReader):
    """A bound on what a header costs. pydicom keeps every sequence item in memory."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.open("rb", buffering=0))
        self._reads = self._bytes = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        self._bytes += size or 0
        self.check()
        return super().read(size)

    def check(self) -> None:
        if self._reads > MOST_READS or self._bytes > MOST_BYTES:
            raise DicomError("The DICOM header is too large, or damaged.")


def _check_opening(file: BinaryIO) -> None:
    start, head = file.tell(), file.read(2 * _PREAMBLE)
    if not _begins_as_dicom(head):
        raise DicomError("The file is not a DICOM object.")
    if not (head.startswith(_MARK, _PREAMBLE) or _FILE_META.match(head)):
        raise DicomError("The file's start is missing or damaged (preamble, file meta header).")
    file.seek(start)
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    # pydicom would inflate the whole object in memory, however large it turns out.
    if meta.get("TransferSyntaxUID") == DeflatedExplicitVRLittleEndian:
        raise DicomError("Objects in the deflated transfer syntax cannot be read.")
    file.seek(start)


def summarise(dataset: Dataset) -> Header:
    sop_class = _uid(dataset, "SOPClassUID")
    transfer_syntax = _uid(dataset.file_meta, "TransferSyntaxUID")
    frame_count = integer(dataset, "NumberOfFrames")
    sex = text(dataset, "PatientSex").upper()
    physicians = texts(dataset, "PerformingPhysicianName") + texts(
        dataset, "NameOfPhysiciansReadingStudy"
    )
    description = text(dataset, "StudyDescription") or text(dataset, "SeriesDescription")
    device = f"{text(dataset, 'Manufacturer')} {text(dataset, 'ManufacturerModelName')}"
    return Header(
        study_uid=_uid(dataset, "StudyInstanceUID"),
        series_uid=_uid(dataset, "SeriesInstanceUID"),
        instance_uid=_uid(dataset, "SOPInstanceUID"),
        sop_class_uid=sop_class,
        transfer_syntax_uid=transfer_syntax,
        patient_name=_identifier(dataset, "PatientName"),
        patient_id=_identifier(dataset, "PatientID"),
        patient_id_issuer=_identifier(dataset, "IssuerOfPatientID"),
        patient_sex=sex if sex in {"M", "F", "O"} else "",
        patient_birth_date=day(dataset, "PatientBirthDate"),
        accession_number=_identifier(dataset, "AccessionNumber"),
        description=description[:LONGEST_TEXT],
        physician=next(filter(None, physicians), "")[:LONGEST_TEXT],
        device=device.strip()[:LONGEST_TEXT],
        study_date=day(dataset, "StudyDate"),
        study_time=time_of_day(dataset, "StudyTime"),
        frame_count=frame_count,
        kind=_kind(dataset, sop_class, transfer_syntax, frame_count),
        is_ours=text(dataset, "Manufacturer") == MANUFACTURER,
        hint=procedure_hint(dataset),
        indication=indication_of(dataset),
        dataset=dataset,
    )


def for_image(model: Header, dataset: Dataset, changed: Set[str]) -> Header:
    """The summary of a data set which differs from the model's only as `OF_EACH_IMAGE` allows."""
    fields: dict[str, Any] = {"instance_uid": _uid(dataset, "SOPInstanceUID")}
    if "SeriesInstanceUID" in changed:
        fields["series_uid"] = _uid(dataset, "SeriesInstanceUID")
    return replace(model, dataset=dataset, **fields)


def _uid(dataset: Dataset, keyword: str) -> UID:
    value = text(dataset, keyword)
    if not _UID.fullmatch(value):
        fault = "not valid" if value else "missing"
        raise DicomError(f"{_MEANINGS[keyword]} is {fault} ({keyword}).")
    return UID(value)


def _identifier(dataset: Dataset, keyword: str) -> str:
    """Never shortened, since that could make two patients one."""
    if len(value := text(dataset, keyword)) > LONGEST_TEXT:
        raise DicomError(f"{_MEANINGS[keyword]} has over {LONGEST_TEXT} characters ({keyword}).")
    return value


def _kind(dataset: Dataset, sop_class: UID, transfer_syntax: UID, frames: int | None) -> ObjectKind:
    if transfer_syntax in (*VIDEO_SYNTAXES, VIDEO_FILE_SYNTAX):
        return (
            ObjectKind.VIDEO
        )  # whatever its class: video also comes labelled as secondary capture
    if sop_class in VIDEO_CLASSES and frames != 1:
        return ObjectKind.MULTI_FRAME
    if sop_class in (SegmentationStorage, *DOCUMENT_CLASSES) or "Rows" not in dataset:
        return ObjectKind.OTHER
    return ObjectKind.STILL if frames is None or frames <= 1 else ObjectKind.MULTI_FRAME


def _acquired_at(dataset: Dataset) -> datetime | None:
    if acquired := moment(dataset, "AcquisitionDateTime"):
        return acquired
    for event in ("Acquisition", "Content", "Series"):
        at = time_of_day(dataset, f"{event}Time")
        if at is not None and (on := day(dataset, f"{event}Date") or _day_in_study(dataset, at)):
            return datetime.combine(on, at)
    return None


def _day_in_study(dataset: Dataset, at: time) -> date | None:
    """For a time without a date. One well before the study began is after midnight."""
    began_on, began_at = day(dataset, "StudyDate"), time_of_day(dataset, "StudyTime")
    if began_on and began_at and began_on < date.max and began_at.hour - at.hour > 2:
        return began_on + timedelta(days=1)
    return began_on
