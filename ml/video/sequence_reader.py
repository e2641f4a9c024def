"""Sample a recording whose frames decode one by one."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ml.errors import RecordingError
from ml.video.field import SEARCH_SIDE, Field, Image, fit_within, resize
from ml.video.limits import check_length, check_picture_size
from ml.video.recording import FrameSequence
from ml.video.sampling import Sample, sampled_indices, spread


class SequenceReader:
    def __init__(self, sequence: FrameSequence) -> None:
        self._sequence = sequence
        self._times_s = np.asarray(sequence.times_s, np.float64)
        self.count = len(self._times_s)
        if not self.count:
            raise RecordingError("The recording has no frames.")
        if not np.isfinite(self._times_s).all() or (np.diff(self._times_s, prepend=0) < 0).any():
            raise RecordingError("The recording's frame times are not in order.")
        check_length(len(self._times_s), self._times_s[-1])
        self.previews: list[Image] = []
        for index in spread(len(self._times_s)):
            if (frame := self._read(index)) is not None:
                check_picture_size(*frame.shape[:2])
                size = fit_within(frame.shape[0], frame.shape[1], SEARCH_SIDE)
                self.previews.append(resize(frame, *size))
        if not self.previews:
            raise RecordingError("The recording is damaged: none of the frames tried decodes.")

    def samples(self, field: Field, side: int, per_second: float | None) -> Iterator[Sample]:
        for index in sampled_indices(self._times_s, per_second).tolist():
            frame = self._read(index)
            picture = None if frame is None else field.crop(frame, side)
            yield Sample(index + 1, self._times_s[index], picture, partial(np.asarray, frame))

    def _read(self, index: int) -> Image | None:
        try:
            return self._sequence.read(index)
        except RecordingError:
            return None
