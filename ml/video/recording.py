"""The two forms in which a recording reaches the analysis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ml.video.pictures.field import Image


@dataclass(frozen=True)
class EncodedVideo:
    """A compressed stream in its container."""

    open: Callable[[], BinaryIO]  # a fresh, seekable reader
    declared_frames: int | None = None
    start_s: float = 0
    # One per frame. A capsule video plays much faster than it was taken.
    acquisition_times_s: Sequence[float] | None = None
    declared_s: float | None = None  # how long it plays, by the header that declares the frames
    pixel_aspect: float = 1  # width over height, by that header; the stream's own governs


@dataclass(frozen=True)
class FrameSequence:
    """Frames that decode one by one. `read` raises RecordingError for a corrupt one."""

    read: Callable[[int], Image]
    times_s: Sequence[float]
    start_s: float = 0
    pixel_aspect: float = 1  # width over height


Recording = EncodedVideo | FrameSequence


def video_file(path: Path) -> EncodedVideo:
    return EncodedVideo(lambda: path.open("rb"))
