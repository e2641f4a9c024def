"""What a decoder process does with a stored recording. No Django here."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path
from typing import cast

import av
import numpy as np

from clearlumen.sources import open_recordings, read_sources
from ml.errors import RecordingError
from ml.pipeline import Box
from ml.video import (
    Field,
    FrameReader,
    Geometry,
    Mask,
    Recording,
    cut_out,
    open_reader,
    resize,
    to_rgb,
)
from webapp.playback.decoder import StoredFile
from webapp.playback.survey import Survey, take_survey
from webapp.studies.pictures import as_jpeg, with_mask

SHOWN_SIDE = 1280
SMALL_SIDE = 400
BATCH_FRAMES = 12
BATCH_QUALITY = 80
LONGEST_STEP = 16  # 60 frames a second, at eight times the speed
BATCHES_IN_A_SEEK = 250
MOST_LOST_FRAMES = 3  # in one batch of a video, where each costs several tries
MOST_PAUSED = 2  # each holds a decoder and its frames
LOST = av.VideoFrame(16, 16, "gray")  # stands for a frame that does not decode

# The pictures that follow a batch, by the file, step and number of the next batch.
_paused: dict[tuple[StoredFile, int, int], Iterator[bytes]] = {}


def survey(file: StoredFile) -> Survey:
    taken = take_survey(open_reader(_recording(file)))
    return replace(taken, short_reads=np.array([*file.short_reads.items()], np.uint64))


def batch(file: StoredFile, survey: Survey, step: int, number: int) -> bytes:
    """Of the frames 1, 1 + step and so on, the dozen with this number, counting from 0.

    Each is a JPEG behind its length in four bytes. One that does not decode has the length 0.
    """
    frames = range(1, len(survey.times_s) + 1, step)[number * BATCH_FRAMES :]
    if not frames:
        raise RecordingError(f"The recording has no batch {number}.")
    left_in_seek = BATCHES_IN_A_SEEK - number % BATCHES_IN_A_SEEK
    pictures = _paused.pop((file, step, number), None) or _jpegs(
        _reader(file, survey), frames[: left_in_seek * BATCH_FRAMES]
    )
    jpegs = list(islice(pictures, BATCH_FRAMES))
    if all(jpegs) and left_in_seek > 1 and len(frames) > BATCH_FRAMES:
        _paused[file, step, number + 1] = pictures
        for oldest in list(_paused)[:-MOST_PAUSED]:
            del _paused[oldest]
    jpegs += [b""] * (len(frames[:BATCH_FRAMES]) - len(jpegs))
    return b"".join(len(jpeg).to_bytes(4) + jpeg for jpeg in jpegs)


def small_picture(
    file: StoredFile, survey: Survey, number: int, mask: tuple[Box, Mask] | None
) -> bytes:
    """Only the endoscope picture: no panels, no burnt-in text."""
    _, image = next(_reader(file, survey).images([number], within=SHOWN_SIDE))
    field = survey.field
    picture = cut_out(image, field, SMALL_SIDE)
    if mask is None:
        return as_jpeg(picture.pixels)
    box, bits = mask
    height, width = image.shape[:2]
    placed = Field(box, bits).place(bits.astype(np.float32), height, width)
    left, top, right, bottom = field.pixel_box(height, width)
    hidden = resize(placed[top:bottom, left:right], *picture.inside.shape) > 0.5
    return as_jpeg(with_mask(picture.pixels, hidden & picture.inside))


def _reader(file: StoredFile, survey: Survey) -> FrameReader:
    if len(file.short_reads) < len(survey.short_reads):
        file.short_reads.update(survey.short_reads.tolist())
    return open_reader(_recording(file), survey.index)


@lru_cache(maxsize=4)
def _recording(file: StoredFile) -> Recording:
    return open_recordings(read_sources([cast(Path, file)]))[0]


def _jpegs(reader: FrameReader, numbers: range) -> Iterator[bytes]:
    """A frame that does not decode is empty, so that the others keep their place."""
    stretch = Geometry(pixel_aspect=reader.geometry.pixel_aspect)
    for frame in _progressive(_every_frame(reader, numbers)):
        yield b"" if frame is LOST else as_jpeg(to_rgb(frame, SHOWN_SIDE, stretch), BATCH_QUALITY)


def _every_frame(reader: FrameReader, numbers: range) -> Iterator[av.VideoFrame]:
    """It ends early where a video is badly damaged."""
    done = lost = 0
    while done < len(numbers) and not (reader.index and lost == MOST_LOST_FRAMES):
        try:
            for _, frame in reader.frames(numbers[done : None if reader.index else done + 1]):
                done += 1
                yield frame
        except RecordingError:
            done, lost = done + 1, lost + 1
            yield LOST


def _progressive(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One frame out for each frame in."""
    runs = groupby(frames, lambda f: (f.interlaced_frame, f.width, f.height, f.format.name))
    for (is_interlaced, width, height, pixels), run in runs:
        if not is_interlaced:
            yield from run
            continue
        graph = av.filter.Graph()
        source = graph.add("buffer", f"video_size={width}x{height}:pix_fmt={pixels}:time_base=1/25")
        graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink"))
        graph.configure()
        for position, frame in enumerate(run):
            frame.pts = position
            graph.vpush(frame)
            if position:  # the filter looks one frame ahead
                yield graph.vpull()
        graph.vpush(None)
        yield graph.vpull()
