"""Read a recording whose frames decode one by one."""

from collections.abc import Iterator

import av
import numpy as np

from ml.errors import RecordingError
from ml.video.frame_reader import NONE_DECODES, FrameReader
from ml.video.limits import check_length, check_picture_size
from ml.video.parallel import batched
from ml.video.pictures.field import SEARCH_SIDE, Field, Image, fit_within, resize
from ml.video.pictures.geometry import Geometry
from ml.video.recording import FrameSequence
from ml.video.sampling import Piece, Sample, sampled_indices, spread
from ml.video.streams.seeking import Numbered


class SequenceReader(FrameReader):
    recording: FrameSequence

    def __init__(self, sequence: FrameSequence) -> None:
        self.recording = sequence
        self._times_s = np.asarray(sequence.times_s, np.float64)
        self.approximate_count = self.count

    @property
    def count(self) -> int:
        return len(self._times_s)

    @property
    def geometry(self) -> Geometry:
        return Geometry.of(self.recording.pixel_aspect)

    def check(self) -> list[Image]:
        if not self.count:
            raise RecordingError("The recording has no frames.")
        if not np.isfinite(self._times_s).all() or (np.diff(self._times_s, prepend=0) < 0).any():
            raise RecordingError("The recording's frame times are not in order.")
        check_length(len(self._times_s), self._times_s[-1])
        previews = []
        for index in spread(len(self._times_s)):
            if (frame := self._read(index)) is not None:
                check_picture_size(*frame.shape[:2])
                self.frame_bytes = frame.nbytes
                size = fit_within(*self.geometry.stretched(*frame.shape[:2]), SEARCH_SIDE)
                previews.append(resize(frame, *size))
        if not previews:
            raise RecordingError(NONE_DECODES, stated_s=float(self._times_s[-1]) or None)
        return previews

    def pieces(
        self, field: Field, side: int, per_second: float | None, size: int
    ) -> Iterator[Piece]:
        def sample(index: int) -> Sample:
            frame = self._read(index)
            picture = None if frame is None else field.crop_quickly(frame, side)
            return Sample(index + 1, self._times_s[index], picture)

        for indices in batched(map(int, sampled_indices(self._times_s, per_second)), size):
            yield map(sample, indices)

    def check_all_came(self, count: int) -> None:
        """They always do: a corrupt frame comes without its picture."""

    def _seek(self, numbers: list[int]) -> Iterator[Numbered]:
        for number in numbers:
            yield number, av.VideoFrame.from_ndarray(self.recording.read(number - 1), "rgb24")

    def _read(self, index: int) -> Image | None:
        try:
            return self.recording.read(index)
        except RecordingError:
            return None
