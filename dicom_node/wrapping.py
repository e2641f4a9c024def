"""DICOM objects for recordings that have none: plain video files and lists of JPEG frames."""

import hashlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from datetime import datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

import av
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate_buffer, itemize_fragment
from pydicom.tag import Tag
from pydicom.valuerep import format_number_as_ds

from dicom_node.attributes import COLON, code_item, set_lossy_colour
from dicom_node.errors import DicomError
from dicom_node.files import file_meta, save_durably
from dicom_node.header import Header, read_header, summarise
from dicom_node.identity import derived_uid

_MAX_FRAGMENT_LENGTH = 2**32 - 2
_SYNTAX_UP_TO_LEVEL = {41: uid.MPEG4HP41, 42: uid.MPEG4HP422D}  # PS3.5 8.2.7 and 8.2.8


@dataclass(frozen=True)
class StudyDetails:
    patient_name: str = ""
    patient_id: str = ""
    description: str = ""
    physician: str = ""
    accession_number: str = ""


_ANONYMOUS = StudyDetails()


def describe_video_file(video: Path, details: StudyDetails = _ANONYMOUS) -> Header:
    """A source for results to cite. The same file and details always give the same UIDs."""
    dataset, _ = _probe(video)
    with video.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    _describe(dataset, details, uid.MPEG4HP41, seed=repr((digest, *astuple(details))))
    return summarise(dataset)


def wrap_video(video: Path, target: Path, details: StudyDetails) -> Header:
    """Write an H.264 MP4 as a new Video Endoscopic object, without re-encoding it."""
    dataset, syntax = _probe(video)
    if syntax is None:
        raise DicomError("Only MP4 with 8-bit 4:2:0 H.264 up to level 4.2 can be wrapped.")
    if video.stat().st_size > _MAX_FRAGMENT_LENGTH:
        raise DicomError("A video of 4 GB or more cannot be wrapped.")
    dataset.PhotometricInterpretation = "YBR_PARTIAL_420"
    dataset.LossyImageCompressionMethod = "ISO_14496_10"
    with video.open("rb") as file:
        dataset.PixelData = encapsulate_buffer([file], has_bot=False)
        return _save_as_new_study(dataset, details, syntax, target)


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
        return _save_as_new_study(dataset, details, uid.JPEGBaseline8Bit, target)


def _jpeg_size(frame: bytes) -> tuple[int, int]:
    try:
        return Image.open(BytesIO(frame), formats=["JPEG"]).size
    except OSError as error:
        raise DicomError("A frame is not a JPEG picture.") from error


def _probe(video: Path) -> tuple[Dataset, uid.UID | None]:
    """The picture's attributes, and the transfer syntax if the file can be wrapped as it is."""
    try:
        with video.open("rb") as file, av.open(file, "r") as container:
            stream = next(iter(container.streams.video), None)
            if stream is None or stream.codec_context is None or not stream.guessed_rate:
                raise DicomError("The file holds no video.")
            codec = stream.codec_context
            count = stream.frames or sum(packet.size > 0 for packet in container.demux(stream))
            dataset = _cine(codec.width, codec.height, count, float(1 / stream.guessed_rate))
            fits = (
                "mp4" in container.format.name
                and codec.name == "h264"
                and codec.pix_fmt in ("yuv420p", "yuvj420p")
            )
            syntaxes = (each for top, each in _SYNTAX_UP_TO_LEVEL.items() if codec.level <= top)
            return dataset, next(syntaxes, None) if fits else None
    except (av.FFmpegError, OSError) as error:
        raise DicomError(f"The video cannot be read: {error.strerror}.") from error


def _cine(columns: int, rows: int, frame_count: int, frame_time_s: float) -> Dataset:
    dataset = Dataset()
    dataset.Rows, dataset.Columns, dataset.NumberOfFrames = rows, columns, frame_count
    dataset.FrameIncrementPointer = Tag("FrameTime")
    dataset.FrameTime = format_number_as_ds(frame_time_s * 1000.0)
    set_lossy_colour(dataset)
    return dataset


def _describe(dataset: Dataset, details: StudyDetails, syntax: uid.UID, seed: str) -> None:
    dataset.file_meta = file_meta(syntax)
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.SOPClassUID = uid.VideoEndoscopicImageStorage
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(dataset, keyword, derived_uid(seed, keyword))
    dataset.PatientName, dataset.PatientID = details.patient_name, details.patient_id
    dataset.StudyDescription = details.description
    dataset.PerformingPhysicianName = details.physician
    dataset.AccessionNumber = details.accession_number
    dataset.Modality, dataset.ImageType = "ES", ["ORIGINAL", "PRIMARY"]
    dataset.StudyID, dataset.SeriesNumber, dataset.InstanceNumber = "1", 1, 1
    dataset.AnatomicRegionSequence = [code_item(COLON)]
    dataset.AcquisitionContextSequence = []
    dataset.PatientBirthDate = dataset.PatientSex = dataset.PatientOrientation = ""
    dataset.ReferringPhysicianName = dataset.Manufacturer = ""


def _save_as_new_study(
    dataset: Dataset, details: StudyDetails, syntax: uid.UID, target: Path
) -> Header:
    _describe(dataset, details, syntax, seed=uuid4().hex)
    now = datetime.now()
    dataset.StudyDate = dataset.ContentDate = now.strftime("%Y%m%d")
    dataset.StudyTime = dataset.ContentTime = now.strftime("%H%M%S")
    return read_header(save_durably(dataset, target))
