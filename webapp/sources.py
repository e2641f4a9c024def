"""DICOM files as recordings, in the order of recording. No Django here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from dicom_node.errors import CorruptFrameError, DicomError
from dicom_node.frames import FrameStack
from dicom_node.header import Header, Kind, is_dicom, read_header
from dicom_node.image_series import fewest_images
from dicom_node.joining import join_images
from dicom_node.timing import acquisition_times_s
from dicom_node.video import EncapsulatedVideo
from ml.errors import RecordingError
from ml.video.recording import EncodedVideo, FrameSequence, Recording
from webapp.recordings import RECORDING_KINDS
from webapp.studies.identity import same_patient, same_pixels


@dataclass(frozen=True)
class Source:
    path: Path
    header: Header


def read_sources(paths: Sequence[Path]) -> list[Source]:
    sources = _in_order([Source(path, read_header(path)) for path in paths])
    if any(source.header.kind not in RECORDING_KINDS for source in sources):
        raise RecordingError("this DICOM object holds no video")
    return sources


def open_recordings(sources: Sequence[Source]) -> list[Recording]:
    """In the order in which a track counts them."""
    return list(map(_open, sources, _starts_s([source.header for source in sources])))


@contextmanager
def recordings_in(folder: Path) -> Iterator[list[Path]]:
    """The recordings of the one study in a folder, with its single capsule images joined."""
    by_uid: dict[str, Path] = {}
    images: list[Path] = []
    for source in _one_study_in(folder):
        if source.header.kind not in RECORDING_KINDS:
            images.append(source.path)
        elif not (earlier := by_uid.get(source.header.instance_uid)):
            by_uid[source.header.instance_uid] = source.path
        elif not same_pixels(earlier, source.path):
            raise RecordingError(f"{earlier} and {source.path} differ, but have one UID")
    recordings = list(by_uid.values())
    with TemporaryDirectory() as scratch:
        recordings += join_images(images, Path(scratch), fewest_images(bool(recordings)))
        if not recordings:
            raise RecordingError("the folder holds no video, and stills are not scored")
        yield recordings


def _one_study_in(folder: Path) -> Iterator[Source]:
    studies = set()
    patients: dict[object, Header] = {}  # one header for each way in which it is written
    for path in sorted(folder.rglob("*")):
        if path.name != "DICOMDIR" and path.is_file() and is_dicom(path):
            header = read_header(path)
            studies.add((header.study_uid, header.patient_id))
            patients[header.patient_name, header.patient_id_issuer, header.patient_birth_date] = (
                header
            )
            yield Source(path, header)
    if len(studies) != 1:
        raise RecordingError(f"the folder must hold one DICOM study, and it holds {len(studies)}")
    if not all(starmap(same_patient, combinations(patients.values(), 2))):
        raise RecordingError("the folder's objects name more than one patient")


def _in_order(sources: list[Source]) -> list[Source]:
    """The order of recording, never that of arrival."""
    all_timed = all(source.header.acquired_at for source in sources)

    def position(source: Source) -> tuple[datetime | None, int, int, str]:
        header = source.header
        start = header.acquired_at if all_timed else None
        return start, header.series_number or 0, header.instance_number or 0, header.instance_uid

    return sorted(sources, key=position)


def _starts_s(headers: list[Header]) -> list[float]:
    starts = [header.acquired_at for header in headers if header.acquired_at]
    if len(starts) < len(headers):
        return [0.0] * len(headers)
    return [(start - starts[0]).total_seconds() for start in starts]


def _open(source: Source, start_s: float) -> Recording:
    if source.header.kind is Kind.VIDEO:
        video = EncapsulatedVideo(source.path)
        dataset, taken_s = source.header.dataset, None
        # Frame Time alone only repeats the stream's rate; a vector says when frames were taken.
        if video.declared_frames and "FrameTimeVector" in dataset:
            with suppress(DicomError):  # where a header and its stream disagree, the stream governs
                taken_s = acquisition_times_s(dataset, video.declared_frames)
        return EncodedVideo(video.open, video.declared_frames, start_s, taken_s, video.declared_s)
    stack = FrameStack(source.path)

    def read(index: int) -> NDArray[np.uint8]:
        try:
            return stack.read(index)
        except CorruptFrameError as error:
            raise RecordingError(str(error)) from error

    return FrameSequence(read, stack.times_s, start_s)
