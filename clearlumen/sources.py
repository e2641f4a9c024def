"""DICOM files as recordings, in the order of recording. No Django here."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations, starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from clearlumen.identity import same_patient, same_pixels
from clearlumen.recordings import RECORDING_KINDS
from dicom_node.errors import CorruptFrameError, DicomError
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import Header, ObjectKind, is_dicom, read_header
from dicom_node.objects.image_series import Stills, StillSorter
from dicom_node.objects.joining import join_images
from dicom_node.objects.timing import acquisition_times_s
from dicom_node.objects.video import EncapsulatedVideo
from ml.errors import RecordingError
from ml.findings import Gap
from ml.video.recording import EncodedVideo, FrameSequence, Recording


@dataclass(frozen=True)
class Source:
    path: Path
    header: Header


@dataclass(frozen=True)
class StudyFiles:
    """A study's recordings, and what else tells whether they are all there."""

    recordings: Sequence[Path]  # in the order of arrival: of two copies, the first counts
    stills: Stills = field(default_factory=Stills)
    gaps: Sequence[Gap] = ()  # known from outside, such as a refused upload
    explained_numbers: Collection[int] = ()  # the Instance Numbers of those gaps


def read_sources(paths: Sequence[Path]) -> list[Source]:
    sources = _in_order([Source(path, read_header(path)) for path in paths])
    if any(source.header.kind not in RECORDING_KINDS for source in sources):
        raise RecordingError("this DICOM object holds no video")
    return sources


def open_recordings(sources: Sequence[Source]) -> list[Recording]:
    """In the order in which a track counts them."""
    return list(map(_open, sources, _starts_s([source.header for source in sources])))


@contextmanager
def study_in(paths: Sequence[Path]) -> Iterator[StudyFiles]:
    """The one study in these files and folders, with its single capsule images joined."""
    by_uid: dict[str, Source] = {}
    sorter, unreadable = StillSorter(), list[Gap]()
    for source in _one_study_in(paths, unreadable):
        if source.header.kind not in RECORDING_KINDS:
            sorter.add(source.path, source.header)
        elif not (earlier := by_uid.get(source.header.instance_uid)):
            by_uid[source.header.instance_uid] = source
        elif not same_pixels(earlier.path, source.path):
            raise RecordingError(f"{earlier.path} and {source.path} differ, but have one UID")
    stills = sorter.sort([source.header for source in by_uid.values()])
    if not (by_uid or stills.runs or stills.untimed or unreadable):
        raise RecordingError("the study holds no video, and stills are not scored")
    with TemporaryDirectory() as scratch:
        joined = [join_images(run, Path(scratch)) for run in stills.runs]
        yield StudyFiles([*(each.path for each in by_uid.values()), *joined], stills, unreadable)


def is_meant_as_dicom(path: Path) -> bool:
    """Also one that is too damaged to be recognised, if its name says so."""
    return is_dicom(path) or (path.suffix.lower() == ".dcm" and not path.name.startswith("."))


def _dicom_files(paths: Sequence[Path]) -> Iterator[Path]:
    for given in paths:
        if given.is_dir():
            files = (path for path in sorted(given.rglob("*")) if path.is_file())
            yield from (
                path for path in files if path.name != "DICOMDIR" and is_meant_as_dicom(path)
            )
        else:
            yield given


def _one_study_in(paths: Sequence[Path], unreadable: list[Gap]) -> Iterator[Source]:
    studies, causes = set(), []
    patients: dict[object, Header] = {}  # one header for each way in which it is written
    for path in _dicom_files(paths):
        try:
            header = read_header(path)
        except DicomError as error:
            causes.append(str(error))
            continue
        studies.add((header.study_uid, header.patient_id))
        patients[header.patient_name, header.patient_id_issuer, header.patient_birth_date] = header
        yield Source(path, header)
    if causes:  # a file's name may be a patient's, and the cause goes into the report
        files = "A file" if len(causes) == 1 else f"{len(causes):,} files"
        unreadable.append(Gap(cause=f"{files} of the folder cannot be read. {causes[0]}"))
    if len(studies) > 1 or not (studies or causes):
        raise RecordingError(
            f"the folder must hold one DICOM study, and it holds {len(studies)}; "
            "`analyze --table` takes any mix of studies and videos"
        )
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
    return [(start - min(starts)).total_seconds() for start in starts]


def _open(source: Source, start_s: float) -> Recording:
    if source.header.kind is ObjectKind.VIDEO:
        video = EncapsulatedVideo(source.path)
        dataset, taken_s = source.header.dataset, None
        # Frame Time alone only repeats the stream's rate; a vector says when frames were taken.
        if video.declared_frames and "FrameTimeVector" in dataset:
            with suppress(DicomError):  # where a header and its stream disagree, the stream governs
                taken_s = acquisition_times_s(dataset, video.declared_frames)
        return EncodedVideo(
            video.open,
            video.declared_frames,
            start_s,
            taken_s,
            video.declared_s,
            video.pixel_aspect,
        )
    stack = FrameStack(source.path)

    def read(index: int) -> NDArray[np.uint8]:
        try:
            return stack.read(index)
        except CorruptFrameError as error:
            raise RecordingError(str(error)) from error

    return FrameSequence(read, stack.times_s, start_s, stack.pixel_aspect)
