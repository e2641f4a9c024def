"""How a player turns, flips and stretches the stored pixels.

Readers hand over pictures as they are shown, so fields and masks lie on the shown picture too.
"""

from dataclasses import dataclass
from typing import Self

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from ml.video.pictures.field import Field, Mask

MOST_STRETCH = 4  # a ratio beyond it is a mistake in the header


@dataclass(frozen=True)
class Geometry:
    """The steps in the order in which they are taken."""

    transposes: bool = False
    flips_across: bool = False
    flips_down: bool = False
    pixel_aspect: float = 1  # the width of an upright pixel, over its height

    @classmethod
    def of(cls, stored_aspect: float, display_matrix: bytes | None = None) -> Self:
        """The matrix is that of ISO/IEC 14496-12, 6.2.2. The nearest quarter turn is taken."""
        aspect = stored_aspect if 1 / MOST_STRETCH <= stored_aspect <= MOST_STRETCH else 1
        if display_matrix is None:
            return cls(pixel_aspect=aspect)
        a, b, _, c, d = np.frombuffer(display_matrix, np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(True, c < 0, b < 0, 1 / aspect)
        return cls(False, a < 0, d < 0, aspect)

    @property
    def is_turned(self) -> bool:
        return self.transposes or self.flips_across or self.flips_down

    def turned(self, pixels: NDArray) -> NDArray:
        return np.ascontiguousarray(self._flipped(self._transposed(pixels)))

    def upright(self, frame: av.VideoFrame) -> av.VideoFrame:
        if not self.is_turned:
            return frame
        return av.VideoFrame.from_ndarray(self.turned(frame.to_ndarray(format="rgb24")), "rgb24")

    def stretched(self, height: int, width: int) -> tuple[int, int]:
        """An upright size in square pixels. No side shrinks, so `stored` can undo it exactly."""
        aspect = self.pixel_aspect
        return round(height / min(aspect, 1)), round(width * max(aspect, 1))

    def stored(self, mask: Mask) -> Mask | None:
        """A mask of the whole shown picture, on the stored pixels. None if they are the same."""
        if self == AS_STORED:
            return None
        height, width = mask.shape
        size = round(width / max(self.pixel_aspect, 1)), round(height * min(self.pixel_aspect, 1))
        upright = cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
        return np.ascontiguousarray(self._transposed(self._flipped(upright)) > 0)

    def stored_field(self, field: Field) -> Field:
        left, top, right, bottom = field.box
        if self.flips_across:
            left, right = 1 - right, 1 - left
        if self.flips_down:
            top, bottom = 1 - bottom, 1 - top
        box = (top, left, bottom, right) if self.transposes else (left, top, right, bottom)
        return Field(box, self._transposed(self._flipped(field.mask)))

    def _transposed(self, pixels: NDArray) -> NDArray:
        return pixels.swapaxes(0, 1) if self.transposes else pixels

    def _flipped(self, pixels: NDArray) -> NDArray:
        return pixels[:: -1 if self.flips_down else 1, :: -1 if self.flips_across else 1]


AS_STORED = Geometry()
