"""Show a frame in other colours: a hospital's cast, narrow-band light, or a fault."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.training.examples import Example
from ml.video.pictures.field import Image

LUMA = np.array([0.299, 0.587, 0.114])
GREY = np.tile(LUMA, (3, 1))
AROUND_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
# Hues in degrees, from red through amber to bile. Bowel may have any of them.
NATURAL_HUES = (-12, 72)
LEAST_FALSE_TURN = 24
NARROW_BAND_WALLS = np.array([(1, 1.0, 0.76), (1, 1.15, 0.92), (1, 1.3, 1.1), (1, 1.45, 1.65)])


def cast(example: Example, random: Generator) -> Example:
    """Yellow, pale or dim, as some processors show all mucosa. The labels still hold."""
    yellow = np.diag([1, random.uniform(1, 1.2), random.uniform(0.45, 0.85)])
    pale = GREY + random.uniform(0.5, 0.8) * (np.eye(3) - GREY)
    mix = (np.eye(3), yellow, yellow @ pale, pale)[random.integers(4)]
    return replace(example, pixels=_mixed(example.pixels, mix * random.uniform(0.45, 1)))


def narrow_band(example: Example, random: Generator) -> Example:
    """Such light is green and blue only. Green is shown as red, and blue as green and blue."""
    own = random.uniform(0.1, 0.5)
    mix = np.array([[0.6 * own, 1 - own, 0], [0, own, 1 - own], [0, own / 2, 1 - own / 2]])
    wall = mix @ _mean_colour(example.pixels, example) + 5
    wanted = random.choice(NARROW_BAND_WALLS) * wall.mean() * random.uniform(0.6, 1.15)
    pixels = _mixed(example.pixels, mix * (wanted / wall)[:, np.newaxis])
    return Example(
        pixels, example.inside, example.capsule, site=example.site, bowel=1.0, enhanced=1.0
    )


def false_colours(example: Example, random: Generator) -> Example:
    """As a wrong decoder or a broken cable would show it, in colours that bowel cannot have."""
    before = _hue(example.pixels, example)
    pixels = _mixed(example.pixels, GREY + random.uniform(0, 0.06) * (np.eye(3) - GREY))
    for _ in range(5 if random.random() < 0.9 else 0):
        faulty = _fault(example.pixels, random)
        after = _hue(faulty, example)
        turn = abs((after - before + 180) % 360 - 180)
        if turn >= LEAST_FALSE_TURN and not NATURAL_HUES[0] <= after <= NATURAL_HUES[1]:
            pixels = faulty
            break
    return Example(pixels, example.inside, example.capsule, site=example.site, bowel=0.0)


def in_colours_of(pixels: Image, example: Example) -> Image:
    """Give a picture the mean and the spread of this frame's colours."""
    own, wanted = (
        pixels[::8, ::8].reshape(-1, 3),
        example.pixels[::8, ::8][example.inside[::8, ::8]],
    )
    if len(wanted) < 2:
        return pixels
    own_spread, wanted_spread = (
        np.linalg.cholesky(np.cov(each.T) + 30 * np.eye(3)) for each in (own, wanted)
    )
    mix = wanted_spread @ np.linalg.inv(own_spread)
    return _mixed(pixels, np.column_stack([mix, wanted.mean(axis=0) - mix @ own.mean(axis=0)]))


def _fault(pixels: Image, random: Generator) -> Image:
    faulty: NDArray
    match random.choice(7, p=[0.27, 0.11, 0.05, 0.28, 0.07, 0.18, 0.04]):
        case 0:
            faulty = pixels[..., random.permutation(3)]
        case 1:
            faulty = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb)[
                ..., [0, *random.permutation([1, 2])]
            ]
        case 2:  # converted from YCbCr once too often
            faulty = cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        case 3:
            hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
            hsv[..., 0] += np.uint8(random.integers(256))
            faulty = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)
        case 4:
            faulty = _mixed(pixels, np.diag(random.permutation([random.uniform(0, 0.4), 1, 1.2])))
        case 5:  # the swap that is hardest to see, and that turns stool pink
            faulty = pixels[..., [0, 2, 1]]
        case _:
            faulty = 255 - pixels
    return np.ascontiguousarray(faulty)


def _mixed(pixels: Image, mix: NDArray) -> Image:
    return np.asarray(cv2.transform(pixels, mix), np.uint8)


def _mean_colour(pixels: Image, example: Example) -> NDArray[np.float64]:
    return np.array(cv2.mean(pixels, example.inside.astype(np.uint8))[:3])


def _hue(pixels: Image, example: Example) -> float:
    red, green, blue = _mean_colour(pixels, example)
    return float(np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue)))
