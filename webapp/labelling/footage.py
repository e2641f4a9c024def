"""A result's frames with nothing that could name the patient: the endoscope picture alone."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, tee
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.findings import Procedure
from ml.video.encoding import CLIP_SIDE, cut_out, encode
from ml.video.field import WHOLE_FRAME, Field, Image
from ml.video.picture import Picture, masked
from ml.video.recording import Recording
from ml.video.sampling import sampled_indices
from ml.video.seeking import Seeker
from ml.video.text import find_text
from webapp.labelling.choosing import within_body
from webapp.playback.recordings import result_recordings
from webapp.studies.models import Result

SMOOTH_RATE = 15  # frames a second, for people to watch
FRAMES_PER_TEXT_SEARCH = 10  # a search costs more than decoding and encoding that many


class Footage:
    def __init__(self, result: Result, recordings: Sequence[Recording]) -> None:
        self.track, self._recordings = result.load_track(), recordings
        self._is_capsule = result.procedure == Procedure.CAPSULE
        self._shown = within_body(self.track)
        self._opened: dict[int, tuple[Seeker, Field]] = {}

    def stills(self, rows: Sequence[int]) -> Iterator[tuple[int, Picture]]:
        """`rows` are places in the track."""
        for recording in np.unique(self.track.recording[list(rows)]).tolist():
            own = [row for row in rows if self.track.recording[row] == recording]
            by_number = {int(self.track.frame_number[row]): row for row in own}
            for number, picture in self._pictures(recording, list(by_number)):
                yield by_number[number], _without(picture, find_text(picture.pixels))

    def write_clip(
        self, target: Path, span_s: tuple[float, float], camera: int | None, smooth: bool = False
    ) -> None:
        """The analysed frames at their times of acquisition, and if `smooth` more between them."""
        track = self.track
        chosen = (span_s[0] <= track.time_s) & (track.time_s < span_s[1])
        if self._is_capsule:  # its unusable frames are blank or corrupt
            chosen &= track.usable & self._shown
        cameras = np.unique(track.recording[chosen]).tolist()
        timed = heapq.merge(
            *(
                self._timed(each, chosen & (track.recording == each), smooth)
                for each in cameras
                if camera in (None, each)
            ),
            key=lambda frame: frame[0],
        )
        if (first := next(timed, None)) is None:
            raise RecordingError("The clip has no frame that may be shown.")
        images, times = tee(chain([first], timed))
        frames = (av.VideoFrame.from_ndarray(image, "rgb24") for _, image in images)
        encode(frames, (time_s - first[0] for time_s, _ in times), first[1].shape[:2], target)

    def _timed(
        self, recording: int, rows: NDArray[np.bool_], smooth: bool
    ) -> Iterator[tuple[float, Image]]:
        analysed, times_s = self.track.frame_number[rows], self.track.time_s[rows]
        numbers = analysed
        if smooth:
            every = np.arange(analysed[0], analysed[-1] + 1, dtype=np.int32)
            numbers = every[sampled_indices(np.interp(every, analysed, times_s), SMOOTH_RATE)]
        shown = np.interp(numbers, analysed, self._shown[rows]) == 1
        pictures = _unlettered(each for _, each in self._pictures(recording, numbers.tolist()))
        for time_s, is_shown, picture in zip(
            np.interp(numbers, analysed, times_s).tolist(), shown, pictures, strict=True
        ):
            yield time_s, picture.pixels if is_shown else np.zeros_like(picture.pixels)

    def _pictures(self, recording: int, numbers: list[int]) -> Iterator[tuple[int, Picture]]:
        if recording not in self._opened:
            seeker = Seeker(self._recordings[recording])
            self._opened[recording] = seeker, seeker.find_field()
        seeker, field = self._opened[recording]
        if field is WHOLE_FRAME:
            raise RecordingError("The endoscope picture cannot be told from the text around it.")
        for number, image in seeker.images(numbers):
            yield number, cut_out(image, field, CLIP_SIDE)


@contextmanager
def footage_of(result: Result) -> Iterator[Footage]:
    with result_recordings(result) as recordings:
        yield Footage(result, recordings)


def _without(picture: Picture, text: NDArray[np.bool_]) -> Picture:
    return masked(picture.pixels, picture.inside & ~text) if text.any() else picture


def _unlettered(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Text that shows for a whole run of frames is blanked from its first frame to its last."""
    before = None
    while run := list(islice(pictures, FRAMES_PER_TEXT_SEARCH)):
        before = find_text(run[0].pixels) if before is None else before
        after = find_text(run[-1].pixels)
        text, before = before | after, after
        yield from (_without(picture, text) for picture in run)
