"""Per-frame outputs of one study: all that scoring needs, so a rescore runs no network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from ml.findings import ADEQUATE_SCORE, Stretch

# The columns of a track's `motion`, each against the frame before.
RIGHT, DOWN = 0, 1  # in picture widths
ZOOM = 2  # the logarithm of the enlargement
MATCH = 3  # correlation of the fine detail, once it is moved into place
LIKENESS = 4  # the same, of the whole picture
STILL = 5  # 1 while the picture equals the last one that differed, so a slow drift is no freeze
UNRELATED = np.zeros(6, np.float32)


@dataclass(frozen=True)
class Track:
    """One row per analysed frame, in time order."""

    time_s: NDArray[np.float64]  # from the start of the study
    span_s: NDArray[np.float32]  # how long the frame stands for
    recording: NDArray[np.int32]
    frame_number: NDArray[np.int32]  # 1-based within its recording
    usable: NDArray[np.bool_]
    visibility: NDArray[np.float32]
    # Probabilities. A capsule study has none, so these have no columns there.
    bbps: NDArray[np.float32]  # scores 0 to 3
    site: NDArray[np.float32]  # in the order of ml.anatomy.Site
    region: NDArray[np.float32]  # in the order of ml.anatomy.Region
    # Colonoscopy only, and absent from tracks that were stored under the first rules.
    bowel: NDArray[np.float32] | None = None
    therapy: NDArray[np.float32] | None = None
    motion: NDArray[np.float32] | None = None  # see ml.pipeline.motion

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def duration_s(self) -> float:
        return float((self.time_s + self.span_s).max())

    @property
    def scores(self) -> NDArray[np.int64]:
        return frame_scores(self.bbps)

    @property
    def dirtiness(self) -> NDArray[np.float32]:
        """The probability of a BBPS of 0 or 1."""
        return self.bbps[:, :ADEQUATE_SCORE].sum(axis=1)

    def between(self, start_s: float, end_s: float) -> NDArray[np.bool_]:
        return (self.time_s >= start_s - 1e-3) & (self.time_s < end_s - 1e-3)  # times are rounded

    def within(self, stretches: Iterable[Stretch]) -> NDArray[np.bool_]:
        inside = np.zeros(len(self), bool)
        for stretch in stretches:
            inside |= self.between(stretch.start_s, stretch.end_s)
        return inside

    def arrays(self) -> dict[str, NDArray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    @classmethod
    def merged(cls, tracks: Sequence[Self]) -> Self:
        order = np.argsort(np.concatenate([track.time_s for track in tracks]), kind="stable")
        parts = [track.arrays() for track in tracks]
        return cls(**{name: np.concatenate([p[name] for p in parts])[order] for name in parts[0]})

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(file, allow_pickle=False, **self.arrays())

    @classmethod
    def load(cls, file: BinaryIO) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            return cls(**arrays)


def frame_scores(bbps: NDArray[np.float32]) -> NDArray[np.int64]:
    """The median of each distribution: below 2 exactly when 0 or 1 is the likelier half."""
    return (np.cumsum(bbps, axis=-1)[..., :-1] < 0.5).sum(axis=-1)
