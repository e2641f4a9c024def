"""A result's frames with nothing that could name the patient: the endoscope picture alone."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, tee
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.findings import Procedure
from ml.video import (
    WHOLE_FRAME,
    Field,
    FrameReader,
    Image,
    Picture,
    Recording,
    encode,
    open_reader,
    sampled_indices,
)
from webapp.labelling.pictures.blanking import blanked
from webapp.labelling.signed import shown_frames
from webapp.playback.recordings import result_recordings
from webapp.studies.models import Result

SMOOTH_RATE = 10  # frames a second, for people to watch; each is searched for text

OnFrame = Callable[[], None]


class Footage:
    def __init__(
        self, result: Result, recordings: Sequence[Recording], on_frame: OnFrame | None
    ) -> None:
        self._on_frame = on_frame
        self.track, self._recordings = result.load_track(), recordings
        self._is_capsule = result.procedure == Procedure.CAPSULE
        self.shown = shown_frames(result, self.track)
        self._opened: dict[int, tuple[FrameReader, Field]] = {}

    def stills(self, rows: Sequence[int]) -> Iterator[tuple[int, Picture]]:
        """`rows` are places in the track."""
        for row in rows:
            recording = int(self.track.recording[row])
            analysed = self.track.frame_number[self.track.recording == recording]
            number = self.track.frame_number[row]
            numbers = [*analysed[analysed < number][-1:], number, *analysed[analysed > number][:1]]
            yield row, list(self._pictures(recording, numbers))[numbers.index(number)]

    def write_clip(
        self, target: Path, span_s: tuple[float, float], camera: int | None, smooth: bool = False
    ) -> None:
        """The analysed frames at their times of acquisition, and if `smooth` more between them."""
        track = self.track
        chosen = track.between(*span_s)
        if self._is_capsule:  # its unusable frames are blank or corrupt
            chosen &= track.usable & self.shown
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
        shown = np.interp(numbers, analysed, self.shown[rows]) == 1
        # A frame that is left black matters only for the text that it tells its neighbour of.
        needed = np.convolve(shown, [1, 1, 1])[1:-1] > 0
        needed[0] = True  # it gives the size
        pictures = self._pictures(recording, numbers[needed].tolist())
        for time_s, is_shown, is_needed in zip(
            np.interp(numbers, analysed, times_s).tolist(), shown, needed, strict=True
        ):
            if is_needed:
                picture = next(pictures)
            if self._on_frame:
                self._on_frame()
            yield time_s, picture.pixels if is_shown else np.zeros_like(picture.pixels)

    def _pictures(self, recording: int, numbers: list[int]) -> Iterator[Picture]:
        if recording not in self._opened:
            reader = open_reader(self._recordings[recording])
            self._opened[recording] = reader, reader.find_field()
        reader, field = self._opened[recording]
        if field is WHOLE_FRAME:
            raise RecordingError("The endoscope picture cannot be told from the text around it.")
        return blanked((image for _, image in reader.images(numbers)), field)


@contextmanager
def footage_of(result: Result, on_frame: OnFrame | None = None) -> Iterator[Footage]:
    """`on_frame` is called for each frame of a clip, and may raise to stop it."""
    with result_recordings(result) as recordings:
        yield Footage(result, recordings, on_frame)
