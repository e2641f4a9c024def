"""The DICOM files that the demo's stand-in PACS pushes."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, takewhile
from pathlib import Path
from threading import Event

import av
import cv2

from dicom_node.errors import DicomError
from dicom_node.header import is_dicom
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX
from dicom_node.wrapping import StudyDetails, wrap_jpeg_frames, wrap_video
from ml.errors import RecordingError
from ml.synthetic.studies import capsule_frames, colonoscopy_frames
from ml.video.container import open_stream, packets
from ml.video.recording import video_file

COLONOSCOPIES = {"Adequate": (3, 3, 2), "Inadequate": (1, 2, 3)}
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
    """A plain video is wrapped, and first encoded as H.264 if a PACS could not send it as it is."""
    if is_dicom(file):
        return file
    details = StudyDetails(patient_name="Demo^Video", patient_id=target.stem.upper())
    try:
        with open_stream(video_file(file)) as stream:
            if wrap_video(file, target, details).transfer_syntax_uid == VIDEO_FILE_SYNTAX:
                frames = chain.from_iterable(map(stream.decode, chain(packets(stream), [None])))
                _encode_and_wrap(frames, stream.guessed_rate or 25, target, details)
    except (RecordingError, DicomError, StopIteration) as error:
        raise RecordingError(f"{file} is neither DICOM nor a video that decodes") from error
    return target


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
