"""What is learnt of a recording once, so that each later frame is quick. No Django here."""

from dataclasses import dataclass, fields
from io import BytesIO
from typing import Self

import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ml.video import (
    EncodedVideo,
    Field,
    FrameReader,
    SeekIndex,
    frame_rate,
    open_stream,
)

# What every browser decodes.
PLAYABLE_PROFILES = ("Constrained Baseline", "Baseline", "Main", "High")
PLAYABLE_PIXELS = ("yuv420p", "yuvj420p")
PLAYABLE_SOUND = ("aac", "mp3float")
LARGEST_PLAYABLE = 4096 * 2304
SEQUENCE_RATE = 20  # the player sets its own pace
NO_SHORT_READS = np.zeros((0, 2), np.uint64)


@dataclass(frozen=True)
class Survey:
    is_direct: bool  # the browser plays the stored stream; otherwise it gets batches of frames
    height: int
    aspect: float  # as shown: pixels are not always square
    times_s: NDArray[np.float64]  # at which the browser shows each frame
    field: Field
    index: SeekIndex | None
    short_reads: NDArray[np.uint64]  # see `StoredFile.short_reads`

    def to_bytes(self) -> bytes:
        plain = ("height", "aspect", "times_s", "short_reads")
        parts = (
            {"way": "direct" if self.is_direct else "batches"}
            | {name: getattr(self, name) for name in plain}
            | vars(self.field)
            | (vars(self.index) if self.index else {})
        )
        np.savez_compressed(file := BytesIO(), allow_pickle=False, **parts)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(BytesIO(data), allow_pickle=False) as file:
            parts = {name: each if each.ndim else each.item() for name, each in file.items()}
        index = {each.name: parts[each.name] for each in fields(SeekIndex) if each.name in parts}
        return cls(
            parts["way"] == "direct",
            parts["height"],
            parts["aspect"],
            parts["times_s"],
            Field(tuple(parts["box"]), parts["mask"]),
            SeekIndex(**index) if index else None,
            parts.get("short_reads", NO_SHORT_READS),
        )


def take_survey(reader: FrameReader) -> Survey:
    field, index = reader.find_field(), reader.index
    _, frame = next(reader.spread_frames())
    is_direct, aspect = False, frame.width / frame.height * reader.geometry.pixel_aspect
    times_s = np.arange(reader.count) / SEQUENCE_RATE
    if index and isinstance(reader.recording, EncodedVideo):
        with open_stream(reader.recording) as stream:
            if index.is_stamped:
                times_s = (index.stamps - index.stamps[0]) * float(stream.time_base or 0)
            else:
                times_s = np.arange(reader.count) / frame_rate(stream)
            # Browsers disagree on flips, and the mask must fit.
            is_plain = not reader.geometry.is_turned and not frame.interlaced_frame
            is_direct = is_plain and _is_playable(stream, index) and _is_plain_mp4(stream, index)
    return Survey(is_direct, frame.height, aspect, times_s, field, index, NO_SHORT_READS)


def _is_playable(stream: VideoStream, index: SeekIndex) -> bool:
    codec = stream.codec_context
    return (
        codec.name == "h264"
        and codec.profile in PLAYABLE_PROFILES
        and codec.pix_fmt in PLAYABLE_PIXELS
        and codec.width * codec.height <= LARGEST_PLAYABLE
        and index.is_stamped
        and index.has_clean_keys
    )


def _is_plain_mp4(stream: VideoStream, index: SeekIndex) -> bool:
    """Browsers disagree on a clock that starts late, and are slow to seek among fragments."""
    container = stream.container
    sound = [each.codec_context and each.codec_context.name for each in container.streams.audio]
    return (
        "mp4" in container.format.name
        and stream.codec_context.codec_tag == "avc1"
        and len(container.streams.video) == 1
        and index.stamps[0] == 0
        and stream.frames == index.count
        and all(name in PLAYABLE_SOUND for name in sound)
    )
