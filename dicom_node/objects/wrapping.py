"""DICOM objects for recordings that have none: plain video files and lists of JPEG frames."""

import hashlib
import struct
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from datetime import date, datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO
from uuid import uuid4

from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import itemize_fragment
from pydicom.tag import Tag
from pydicom.valuerep import format_number_as_ds

from dicom_node.errors import DicomError
from dicom_node.files import file_meta, save_durably
from dicom_node.identity import derived_uid
from dicom_node.objects.attributes import COLON, code_item, set_lossy_colour
from dicom_node.objects.header import Header, read_header, summarise
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX

_MAX_FRAGMENT_LENGTH = 2**32 - 2
_SYNTAX_UP_TO_LEVEL = {41: uid.MPEG4HP41, 42: uid.MPEG4HP422D}  # PS3.5 8.2.7 and 8.2.8
_FRAGMENTABLE = {uid.MPEG4HP41: uid.MPEG4HP41F, uid.MPEG4HP422D: uid.MPEG4HP422DF}
# PS3.5 A.4: Pixel Data of undefined length with an empty offset table, an item, and the end.
_OPENING = struct.pack("<HH4sI", 0x7FE0, 0x0010, b"OB", 0xFFFFFFFF) + itemize_fragment(b"")
_ITEM, _CLOSING = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0" + bytes(4)
_BLOCK = 1 << 20


@dataclass(frozen=True)
class StudyDetails:
    patient_name: str = ""
    patient_id: str = ""
    description: str = ""
    physician: str = ""
    accession_number: str = ""
    patient_id_issuer: str = ""
    patient_birth_date: date | None = None
    patient_sex: str = ""
    study_date: date | None = None  # by default, now
    # Videos with one key, and alike in all the above, are one study, in the order of `number`.
    study_key: str = ""
    number: int = 1


@dataclass(frozen=True)
class VideoFile:
    path: Path
    columns: int
    rows: int
    frame_count: int
    frame_time_s: float
    h264_level: int | None  # None unless it is 8-bit 4:2:0 H.264 in MP4


def describe_video(video: VideoFile, details: StudyDetails) -> Header:
    """A source for results to cite. The same file and details always give the same UIDs."""
    return summarise(_video_dataset(video, details))


def write_video(video: VideoFile, target: Path, details: StudyDetails) -> Header:
    """Write any video, byte for byte, as a Video Endoscopic object.

    Only H.264 in MP4 gets a standard transfer syntax, and so can be sent to another node.
    """
    dataset = _video_dataset(video, details)
    _set_date(dataset, details.study_date)
    # Some containers take a pad byte for damage, so the private syntax does without it.
    is_padded = dataset.file_meta.TransferSyntaxUID != VIDEO_FILE_SYNTAX
    with video.path.open("rb") as source, target.open("wb") as file:
        dataset.save_as(file, implicit_vr=False, little_endian=True, enforce_file_format=True)
        _append_pixel_data(source, video.path.stat().st_size, file, is_padded)
    return read_header(target)


def _append_pixel_data(source: BinaryIO, size: int, target: BinaryIO, is_padded: bool) -> None:
    """pydicom cannot split a buffer into fragments, which a video of 4 GB needs."""
    target.write(_OPENING)
    for start in range(0, size, _MAX_FRAGMENT_LENGTH):
        length = min(size - start, _MAX_FRAGMENT_LENGTH)
        padding = length % 2 if is_padded else 0
        target.write(_ITEM + struct.pack("<I", length + padding))
        for done in range(0, length, _BLOCK):
            target.write(source.read(min(length - done, _BLOCK)))
        target.write(bytes(padding))
    target.write(_CLOSING)


def wrap_jpeg_frames(
    frames: Iterable[bytes], target: Path, details: StudyDetails, *, frame_time_s: float
) -> Header:
    """Write baseline YCbCr JPEG frames of one size as a new multi-frame object."""
    with TemporaryFile() as items:
        items.write(itemize_fragment(b""))  # an empty offset table
        count, sizes = 0, set()
        for frame in frames:
            count += 1
            sizes.add(_jpeg_size(frame))
            items.write(itemize_fragment(frame + bytes(len(frame) % 2)))
        if len(sizes) != 1:
            raise DicomError("A recording needs at least one frame, and all of one size.")
        dataset = _cine(*sizes.pop(), count, frame_time_s)
        dataset.PhotometricInterpretation = "YBR_FULL_422"
        dataset.LossyImageCompressionMethod = "ISO_10918_1"
        items.seek(0)
        dataset.PixelData = items
        _describe(dataset, details, uid.JPEGBaseline8Bit, content=uuid4().hex)
        _set_date(dataset, details.study_date)
        return read_header(save_durably(dataset, target))


def _jpeg_size(frame: bytes) -> tuple[int, int]:
    try:
        return Image.open(BytesIO(frame), formats=["JPEG"]).size
    except OSError as error:
        raise DicomError("A frame is not a JPEG picture.") from error


def _video_dataset(video: VideoFile, details: StudyDetails) -> Dataset:
    dataset = _cine(video.columns, video.rows, video.frame_count, video.frame_time_s)
    levels = () if video.h264_level is None else _SYNTAX_UP_TO_LEVEL.items()
    level = video.h264_level or 0
    syntax = next((each for top, each in levels if level <= top), VIDEO_FILE_SYNTAX)
    if video.path.stat().st_size > _MAX_FRAGMENT_LENGTH:
        syntax = _FRAGMENTABLE.get(syntax, syntax)
    dataset.PhotometricInterpretation = "YBR_PARTIAL_420"
    if syntax != VIDEO_FILE_SYNTAX:
        dataset.LossyImageCompressionMethod = "ISO_14496_10"
    with video.path.open("rb") as file:
        _describe(dataset, details, syntax, hashlib.file_digest(file, "sha256").hexdigest())
    return dataset


def _cine(columns: int, rows: int, frame_count: int, frame_time_s: float) -> Dataset:
    dataset = Dataset()
    dataset.Rows, dataset.Columns, dataset.NumberOfFrames = rows, columns, frame_count
    dataset.FrameIncrementPointer = Tag("FrameTime")
    dataset.FrameTime = format_number_as_ds(frame_time_s * 1000.0)
    set_lossy_colour(dataset)
    return dataset


def _describe(dataset: Dataset, details: StudyDetails, syntax: uid.UID, content: str) -> None:
    dataset.file_meta = file_meta(syntax)
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.VideoEndoscopicImageStorage
    study = repr((details.study_key or content, *astuple(replace(details, number=1))))
    dataset.StudyInstanceUID = derived_uid(study, "StudyInstanceUID")
    dataset.SeriesInstanceUID = derived_uid(study, "SeriesInstanceUID")
    dataset.SOPInstanceUID = derived_uid(study + content, "SOPInstanceUID")
    dataset.PatientName, dataset.PatientID = details.patient_name, details.patient_id
    born = details.patient_birth_date
    dataset.PatientBirthDate = f"{born:%Y%m%d}" if born else ""
    dataset.PatientSex = details.patient_sex
    if details.patient_id_issuer:
        dataset.IssuerOfPatientID = details.patient_id_issuer
    dataset.StudyDescription = details.description
    dataset.PerformingPhysicianName = details.physician
    dataset.AccessionNumber = details.accession_number
    dataset.Modality, dataset.ImageType = "ES", ["ORIGINAL", "PRIMARY"]
    dataset.StudyID, dataset.SeriesNumber, dataset.InstanceNumber = "1", 1, details.number
    dataset.AnatomicRegionSequence = [code_item(COLON)]
    dataset.AcquisitionContextSequence = []
    dataset.PatientOrientation = dataset.ReferringPhysicianName = dataset.Manufacturer = ""


def _set_date(dataset: Dataset, day: date | None) -> None:
    now = datetime.now()
    dataset.StudyDate = dataset.ContentDate = f"{day or now:%Y%m%d}"
    dataset.StudyTime = dataset.ContentTime = "" if day else now.strftime("%H%M%S")
