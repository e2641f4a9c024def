"""Random textures, blobs and the outlines of endoscope pictures."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.video.pictures.field import Image, Mask

Map = NDArray[np.float32]


def noise(random: Generator, side: int, cells: int, octaves: int = 1) -> Map:
    """Smooth noise with a standard deviation near 1, and features `cells` to a side."""
    total = np.zeros((side, side), np.float32)
    for octave in range(octaves):
        coarse = random.standard_normal((cells << octave,) * 2, np.float32)
        total += cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC) * 0.45**octave
    return total


def blobs(random: Generator, side: int, share: float, cells: int = 4) -> Map:
    """Soft-edged patches that cover this share of a square."""
    heights = noise(random, side, cells, octaves=3)
    level = np.quantile(heights[::4, ::4], 1 - share)
    return np.clip((heights - level) * 10 + 0.5, 0, 1).astype(np.float32)


def blend(pixels: Image, colours: NDArray, cover: NDArray) -> Image:
    """Lay colours over a picture, as far as `cover` says, from 0 to 1."""
    alpha = cover.astype(np.float32)
    above = np.clip(colours, 0, 255).astype(np.uint8)
    return np.asarray(cv2.blendLinear(above, pixels, alpha, 1 - alpha), np.uint8)


def coordinates(side: int) -> tuple[Map, Map]:
    """x and y from -1 to 1, shaped to broadcast."""
    axis = np.linspace(-1, 1, side, dtype=np.float32)
    return axis[np.newaxis], axis[:, np.newaxis]


def octagon(side: int, cut: float) -> Mask:
    x, y = coordinates(side)
    return np.abs(x) + np.abs(y) <= 2 - cut


def disc(side: int, radius: float) -> Mask:
    x, y = coordinates(side)
    return x**2 + y**2 <= radius**2


def blank_a_corner(square: NDArray, random: Generator) -> None:
    """In place, as the analysis blanks a scope guide. Then the gap cannot mean "cecum"."""
    height, width = (len(square) * random.uniform(0.2, 0.4, 2)).astype(int)
    np.rot90(square, int(random.integers(4)))[:height, :width] = 0
