"""The DICOM files that the demo's stand-in PACS pushes."""

import shutil
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from threading import Event

import av
import cv2

from clearlumen.plain_video import wrap_video
from clearlumen.recordings import RECORDING_KINDS
from clearlumen.sources import Source, open_recordings
from dicom_node.errors import DicomError
from dicom_node.objects.header import is_dicom, read_header
from dicom_node.objects.wrapping import StudyDetails, wrap_jpeg_frames
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX
from ml.errors import RecordingError
from ml.synthetic import capsule_frames, colonoscopy_frames
from ml.video import (
    EncodedVideo,
    check_decodes,
    encode,
    fit_within,
    open_reader,
    video_file,
)
from webapp.playback.decoding import SHOWN_SIDE
from webapp.playback.survey import take_survey

COLONOSCOPIES = {"Adequate": (3, 3, 2), "Inadequate": (3, 2, 1)}
COLONOSCOPY_FPS = 5
CAPSULE_FRAMES = 900
CAPSULE_FRAME_TIME_S = 1.0


def synthetic_studies(folder: Path, stopping: Event) -> Iterator[Path]:
    """Drawn one by one, so that the first is scored while the next is made."""
    for number, (name, scores) in enumerate(COLONOSCOPIES.items(), 1):
        pictures = colonoscopy_frames(scores, COLONOSCOPY_FPS)
        frames = (av.VideoFrame.from_ndarray(picture, format="rgb24") for picture in pictures)
        target = folder / f"synthetic-{number}.dcm"
        _encode_and_wrap(frames, COLONOSCOPY_FPS, target, _synthetic(name, number, "colonoscopy"))
        yield target
    pictures = takewhile(lambda _: not stopping.is_set(), capsule_frames(CAPSULE_FRAMES))
    jpegs = [cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes() for picture in pictures]
    if jpegs:
        target = folder / "synthetic-3.dcm"
        details = _synthetic("Capsule", 3, "colon capsule endoscopy")
        wrap_jpeg_frames(jpegs, target, details, frame_time_s=CAPSULE_FRAME_TIME_S)
        yield target


def _synthetic(name: str, number: int, procedure: str) -> StudyDetails:
    return StudyDetails(
        patient_name=f"Synthetic^{name}",
        patient_id=f"SYNTHETIC-{number}",
        description=f"Synthetic {procedure}",
    )


def as_dicom(file: Path, target: Path) -> Path:
    """As a PACS could send it. A recording that an analysis would refuse is refused here."""
    try:
        return _checked_object(file, target) if is_dicom(file) else _wrapped_video(file, target)
    except (RecordingError, DicomError) as error:
        raise RecordingError(f"{file}: {error}") from error


def _checked_object(file: Path, target: Path) -> Path:
    header = read_header(file)
    if header.kind in RECORDING_KINDS:
        [recording] = open_recordings([Source(file, header)])
        if isinstance(recording, EncodedVideo):
            check_decodes(recording)
    if header.dataset.preamble is not None:
        return file
    with file.open("rb") as source, target.open("wb") as copy:
        copy.write(bytes(128) + b"DICM")
        shutil.copyfileobj(source, copy)
    return target


def _wrapped_video(file: Path, target: Path) -> Path:
    check_decodes(video := video_file(file))
    details = StudyDetails(patient_name="Demo^Video", patient_id=target.stem.upper())
    if wrap_video(file, target, details).transfer_syntax_uid == VIDEO_FILE_SYNTAX:
        _transcode(video, copy := target.with_suffix(".mp4"))
        wrap_video(copy, target, details)
        copy.unlink()
    return target


def _transcode(video: EncodedVideo, target: Path) -> None:
    survey = take_survey(reader := open_reader(video))
    frames = (frame for _, frame in reader.frames(range(1, reader.count + 1)))
    size = fit_within(survey.height, round(survey.height * survey.aspect), SHOWN_SIDE)
    encode(frames, survey.times_s, size, target)


def _encode_and_wrap(
    frames: Iterable[av.VideoFrame], fps: Fraction | int, target: Path, details: StudyDetails
) -> None:
    video = target.with_suffix(".mp4")
    frames = iter(frames)
    first = next(frames)
    with av.open(video, "w") as container:
        stream = container.add_stream("libx264", fps, {"preset": "superfast", "crf": "20"})
        stream.width, stream.height = first.width // 2 * 2, first.height // 2 * 2
        stream.pix_fmt = "yuv420p"
        for number, frame in enumerate(chain([first], frames)):
            frame.pts, frame.time_base = number, 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    wrap_video(video, target, details)
    video.unlink()
