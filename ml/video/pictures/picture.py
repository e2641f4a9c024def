"""The square picture that a network sees, the same in training and in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.video.pictures.field import Field, Image, Mask, find_field, scope_guide

DARK_LEVEL = 24
BURNT_LEVEL = 235
FLAT_LEVEL = 2  # standard deviation
NOISE_LEVEL = 35  # mean step between neighbouring pixels; foam stays under half of this


@dataclass(frozen=True)
class Picture:
    pixels: Image  # black wherever `inside` is false
    inside: Mask


def are_blank(pixels: Image, inside: Mask) -> Mask:
    """Black, burnt out, one flat colour or noise: nothing can be said of such a frame.

    Both arrays hold a batch of pictures.
    """
    seen = inside[:, ::4, ::4]
    # Colour first, so that each is a plain array.
    colours = np.moveaxis(pixels[:, ::4, ::4], -1, 0).astype(np.float32, order="C")
    beside = np.moveaxis(pixels[:, ::4, 1::4], -1, 0).astype(np.float32, order="C")
    area = seen.sum(axis=(1, 2))

    def mean(values: NDArray) -> NDArray[np.float64]:
        return (values * seen).sum(axis=(-2, -1)) / np.maximum(area, 1)

    variance = mean(colours**2) - mean(colours) ** 2
    return (
        (area < 16)
        | (mean(colours.max(axis=0) < DARK_LEVEL) > 0.9)
        | (mean(colours.min(axis=0) > BURNT_LEVEL) > 0.6)
        | (variance.max(axis=0) < FLAT_LEVEL**2)
        | (mean(np.abs(colours - beside)).mean(axis=0) > NOISE_LEVEL)
    )


def stacked(pictures: Sequence[Picture]) -> tuple[Image, Mask]:
    return np.stack([each.pixels for each in pictures]), np.stack(
        [each.inside for each in pictures]
    )


def masked(cropped: Image, inside: Mask) -> Picture:
    """A scope guide can come and go, so each frame is searched for one."""
    inside = inside & ~scope_guide(cropped)
    pixels = cv2.copyTo(cropped, inside.view(np.uint8))
    return Picture(np.asarray(pixels, np.uint8), inside)


def picture_of_still(image: Image, side: int) -> tuple[Picture, Field]:
    field = find_field([image])
    return masked(field.crop(image, side), field.inside(side, side)), field
