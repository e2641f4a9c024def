"""The one way to a recording's frames: in order for the analysis, or by number for evidence.

Numbers count from 1, in display order, as `Track.frame_number` and DICOM do.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ml.errors import RecordingError
from ml.video.limits import LARGEST_SIDE
from ml.video.pictures.conversion import to_rgb
from ml.video.pictures.field import SEARCH_SIDE, Field, Image, find_field
from ml.video.pictures.geometry import Geometry
from ml.video.recording import Recording
from ml.video.sampling import Piece, spread
from ml.video.streams.seek_index import SeekIndex
from ml.video.streams.seeking import Numbered

NONE_DECODES = "The recording is damaged: none of the frames tried decodes."


class FrameReader(ABC):
    recording: Recording
    # Known once `check` has run. Counting a video's frames exactly can take a decoding pass.
    approximate_count: int
    frame_bytes: int  # what a decoded frame holds

    @property
    def index(self) -> SeekIndex | None:
        return None

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def geometry(self) -> Geometry: ...

    @abstractmethod
    def check(self) -> list[Image]:
        """Refuses what is too damaged to analyse. Returns previews, spread over the recording."""

    @abstractmethod
    def pieces(
        self, field: Field, side: int, per_second: float | None, size: int
    ) -> Iterator[Piece]:
        """After `check`: evenly timed frames, or all without a rate, about `size` to a piece."""

    @abstractmethod
    def check_all_came(self, count: int) -> None:
        """Takes the number of samples that the pieces gave."""

    def images(
        self, numbers: Iterable[int], within: int = LARGEST_SIDE
    ) -> Iterator[tuple[int, Image]]:
        """Whole RGB frames as they are shown, each once and in increasing order."""
        return ((n, to_rgb(frame, within, self.geometry)) for n, frame in self._stored(numbers))

    def frames(self, numbers: Iterable[int]) -> Iterator[Numbered]:
        """Upright, but not stretched."""
        return ((n, self.geometry.upright(frame)) for n, frame in self._stored(numbers))

    def spread_frames(self) -> Iterator[Numbered]:
        """Passes over damage, since a viewer shows what it can."""
        found = None
        for group in self._spread_groups():
            with suppress(RecordingError):
                for found in self.frames(group):
                    yield found
        if not found:
            raise RecordingError(NONE_DECODES)

    def find_field(self) -> Field:
        stretch = Geometry(pixel_aspect=self.geometry.pixel_aspect)
        frames = self.spread_frames()
        return find_field([to_rgb(frame, SEARCH_SIDE, stretch) for _, frame in frames])

    def _spread_groups(self) -> list[list[int]]:
        return [[n + 1] for n in spread(self.count)]

    def _stored(self, numbers: Iterable[int]) -> Iterator[Numbered]:
        """Raises RecordingError for a frame that is not there, and on reaching a damaged one."""
        wanted = sorted(set(map(int, numbers)))
        for number in wanted[:1] + wanted[-1:]:
            if not 1 <= number <= self.count:
                raise RecordingError(f"The recording has no frame {number}.")
        yield from self._seek(wanted)

    @abstractmethod
    def _seek(self, numbers: list[int]) -> Iterator[Numbered]: ...
