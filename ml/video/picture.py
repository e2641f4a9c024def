"""The square picture that a network sees, the same in training and in use."""

from dataclasses import dataclass

import cv2
import numpy as np

from ml.video.field import Field, Image, Mask, brightest_channel, find_field, scope_guide

DARK_LEVEL = 24
BURNT_LEVEL = 235
NOISE_LEVEL = 35  # mean step between neighbouring pixels; foam stays under half of this


@dataclass(frozen=True)
class Picture:
    pixels: Image  # black wherever `inside` is false
    inside: Mask

    @property
    def is_blank(self) -> bool:
        """Black, burnt out, one flat colour or noise: nothing can be said of such a frame."""
        seen = self.pixels[::4, ::4][self.inside[::4, ::4]]
        if len(seen) < 16:
            return True
        beside = self.pixels[::4, 1::4][self.inside[::4, ::4]]
        return bool(
            (brightest_channel(seen) < DARK_LEVEL).mean() > 0.9
            or (brightest_channel(~seen) < 255 - BURNT_LEVEL).mean() > 0.6
            or max(cv2.meanStdDev(seen[np.newaxis])[1].ravel()) < 2
            or cv2.absdiff(seen, beside).mean() > NOISE_LEVEL
        )


def masked(cropped: Image, inside: Mask) -> Picture:
    """A scope guide can come and go, so each frame is searched for one."""
    inside = inside & ~scope_guide(cropped)
    pixels = cv2.copyTo(cropped, inside.view(np.uint8))
    return Picture(np.asarray(pixels, np.uint8), inside)


def picture_of_still(image: Image, side: int) -> tuple[Picture, Field]:
    field = find_field([image])
    return masked(field.crop(image, side), field.inside(side, side)), field
