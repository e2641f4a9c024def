"""What a decoder process does with a stored recording. No Django here."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import av
import numpy as np

from clearlumen.sources import open_recordings, read_sources
from ml.errors import RecordingError
from ml.pipeline import Box
from ml.video import (
    MP4_OPTIONS,
    EncodedVideo,
    Field,
    FrameReader,
    Image,
    Mask,
    Recording,
    cut_out,
    decoded,
    encode,
    fit_within,
    open_reader,
    open_stream,
    packets,
    resize,
    to_rgb,
    video_file,
)
from webapp.playback.decoder import report_progress
from webapp.playback.survey import PlaybackMethod, Survey, take_survey
from webapp.studies.pictures import as_jpeg, with_mask

COPY_SIDE = 1280
SMALL_SIDE = 400
ROUNDING_S = 1e-4
MOST_LOST_FRAMES = 50  # of a video, where each costs several tries


@dataclass(frozen=True)
class Wanted:
    """One frame, of the original or of its copy."""

    survey: Survey
    number: int
    is_of_copy: bool


def survey(file: Path) -> Survey:
    return take_survey(open_reader(_recording(file)))


def whole_frame(file: Path, wanted: Wanted) -> bytes:
    return as_jpeg(_image(file, wanted))


def small_picture(file: Path, wanted: Wanted, mask: tuple[Box, Mask] | None) -> bytes:
    """Only the endoscope picture: no panels, no burnt-in text."""
    image, field = _image(file, wanted), wanted.survey.field
    picture = cut_out(image, field, SMALL_SIDE)
    if mask is None:
        return as_jpeg(picture.pixels)
    box, bits = mask
    height, width = image.shape[:2]
    placed = Field(box, bits).place(bits.astype(np.float32), height, width)
    left, top, right, bottom = field.pixel_box(height, width)
    hidden = resize(placed[top:bottom, left:right], *picture.inside.shape) > 0.5
    return as_jpeg(with_mask(picture.pixels, hidden & picture.inside))


def write_copy(file: Path, survey: Survey, target: Path) -> None:
    recording = _recording(file)
    if survey.method is PlaybackMethod.REMUX and isinstance(recording, EncodedVideo):
        with suppress(RecordingError):  # MP4 refuses some stamps, and then it is transcoded
            _remux(recording, survey, target)
            return
    frames = _progressive(_every_frame(open_reader(recording, survey.index)))
    size = fit_within(survey.height, round(survey.height * survey.aspect), COPY_SIDE)
    encode(frames, survey.times_s, size, target)


@lru_cache(maxsize=4)
def _recording(file: Path) -> Recording:
    return open_recordings(read_sources([file]))[0]


def _image(file: Path, wanted: Wanted) -> Image:
    if not wanted.is_of_copy:
        reader = open_reader(_recording(file), wanted.survey.index)
        return next(reader.images([wanted.number], within=COPY_SIDE))[1]
    for time_s in wanted.survey.times_s[wanted.number - 1 : wanted.number]:
        with open_stream(video_file(file)) as stream:
            assert isinstance(stream.container, av.container.InputContainer) and stream.time_base
            stream.container.seek(round(time_s / stream.time_base), stream=stream)
            for frame in decoded(stream, packets(stream)):
                if frame.time > time_s - ROUNDING_S:
                    return to_rgb(frame, COPY_SIDE)
    raise RecordingError(f"The recording has no frame {wanted.number}.")


def _remux(video: EncodedVideo, survey: Survey, target: Path) -> None:
    assert survey.index
    start = int(survey.index.stamps[0])
    with open_stream(video) as stream, av.open(target, "w", "mp4", MP4_OPTIONS) as output:
        copy = output.add_stream_from_template(stream)
        for done, packet in enumerate(packets(stream)):
            _report(done, survey.index.count)
            packet.pts = (packet.pts or 0) - start
            packet.dts = None if packet.dts is None else packet.dts - start
            packet.stream = copy
            output.mux(packet)


def _every_frame(reader: FrameReader) -> Iterator[av.VideoFrame]:
    """A frame that does not decode is black, so that the others keep their place."""
    black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
    done = lost = 0
    while done < reader.count:
        last = reader.count if reader.index else done + 1
        try:
            for _, frame in reader.frames(range(done + 1, last + 1)):
                _report(done := done + 1, reader.count)
                yield frame
        except RecordingError:
            done, lost = done + 1, lost + 1
            if reader.index and lost > MOST_LOST_FRAMES:
                raise
            yield black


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


def _report(done: int, count: int) -> None:
    if done % 50 == 0:
        report_progress(done / count)
