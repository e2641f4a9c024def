"""Which frames are analysed, and what a reader hands over for each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ml.video.pictures.field import Image

PREVIEW_FRAMES = 16


@dataclass(frozen=True)
class Sample:
    frame_number: int  # 1-based
    time_s: float
    picture: Image | None  # the field's box as a square; None for a corrupt frame


Piece = Iterator[Sample]  # reading it does the decoding, and any thread may read it


def tick(time_s: ArrayLike, per_second: float) -> NDArray[np.int64]:
    # The margin absorbs time stamps that were rounded down to a millisecond.
    return np.floor((np.asarray(time_s) + 0.002) * per_second).astype(np.int64)


def sampled_indices(times_s: NDArray[np.float64], per_second: float | None) -> NDArray[np.intp]:
    """The first frame of each tick."""
    if per_second is None:
        return np.arange(len(times_s))
    return np.unique(tick(times_s, per_second), return_index=True)[1]


def spread(count: int, most: int = PREVIEW_FRAMES) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
