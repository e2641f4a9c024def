"""Show each example as another endoscope, at another hospital, might have recorded it."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ml.synthetic.shapes import blank_a_corner, coordinates, disc, octagon
from ml.training.examples import Example
from ml.training.fast.colours import AROUND_GREY, GREY
from ml.training.fast.composite import scores_for
from ml.training.fast.teacher import SUMMARY_FEATURES, TOKEN_FEATURES
from ml.video.pictures.field import Image, Mask, resize

SURROUND_WEIGHT = 0.1


def augment(example: Example, side: int, random: Generator) -> dict[str, NDArray | float]:
    close_up = random.random() < 0.15
    view = _view(random, zoom=random.uniform(1.3, 1.9) if close_up else random.uniform(1, 1.22))
    inside = _warp(example.inside.astype(np.uint8) * np.uint8(255), view, side) > 250
    inside &= _field_shape(random, side)
    pixels = _degrade(_recolour(_warp(example.pixels, view, side), random), random)
    maps = _warp(np.dstack([example.dirty, example.labelled, example.content]), view, side // 4)
    seen = resize(inside.astype(np.float32), side // 4, side // 4)
    taught = bool(example.tokens.size)
    tokens = example.tokens if taught else np.zeros((2, 2, TOKEN_FEATURES), np.float32)
    # A close-up may have lost what the frame's labels were about, unless that is being clean.
    whole = np.float32(not close_up)
    bbps = example.bbps * max(whole, example.bbps[3])
    share = float((maps[..., 2] * seen).sum() / max(seen.sum(), 1))
    much_hidden = share > 0.3 and example.bbps.any()
    if close_up and much_hidden:
        bbps = scores_for(share)
    usable = -1 if close_up and example.usable and not much_hidden else example.usable
    # Where the field was found too large, its surround shows as dark grain. That is no content.
    surround = random.integers(0, random.choice([1, 1, 1, 6, 20]), pixels.shape, np.uint8)
    return {
        "pictures": cv2.copyTo(pixels, inside.view(np.uint8), surround),
        "seen": seen,
        "dirty": maps[..., 0],
        "labelled": maps[..., 1] * seen,
        "content": maps[..., 2] * (seen > 0),
        "content_weight": np.where(seen > 0, example.content_weight * seen, SURROUND_WEIGHT),
        "tokens": _warp(tokens, view, side // 16),
        "summary": example.summary if taught else np.zeros(SUMMARY_FEATURES, np.float32),
        "taught": np.array(taught, np.float32),
        "bbps": bbps,
        "region": example.region * max(whole, example.region[0] == 0),
        "obscured": np.array(example.obscured * whole, np.float32),
        "site": example.site,
        "usable": np.array(usable, np.float32),
        "bowel": np.array(example.bowel, np.float32),
        "enhanced": np.array(example.enhanced, np.float32),
        "therapy": np.array(-1 if close_up and example.therapy else example.therapy, np.float32),
        "capsule": np.array(example.capsule, np.float32),
    }


def _view(random: Generator, zoom: float) -> NDArray[np.float64]:
    """Maps the output onto the source, both running from -1/2 to 1/2."""
    angle = np.pi / 2 * random.integers(4) + random.normal(0, 0.15)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = np.exp(random.normal(0, 0.04, 2)) * (random.choice([-1, 1]), 1) / zoom
    return np.column_stack([turn * stretch, random.uniform(-1, 1, 2) * (1 - 1 / zoom) / 2])


def _warp(source: NDArray, view: NDArray[np.float64], side: int) -> NDArray:
    scale = len(source) / side * view[:, :2]
    shift = len(source) * view[:, 2] + (len(source) - 1) / 2 - scale.sum(axis=1) * (side - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(source, np.column_stack([scale, shift]), (side, side), flags=flags)


def _field_shape(random: Generator, side: int) -> Mask:
    """Any frame may get a blanked-out inset, so that an inset says nothing about the anatomy."""
    shape = (
        octagon(side, random.uniform(0, 0.5))
        if random.random() < 0.7
        else disc(side, random.uniform(1, 1.3))
    )
    if random.random() < 0.4:
        blank_a_corner(shape, random)
    if random.random() < 0.12:  # glints that hold still are blanked, as burnt-in text is
        for top, left, size in random.integers(
            (0, 0, 3), (side, side, 14), (random.integers(30), 3)
        ):
            shape[top : top + size, left : left + size] = False
    return shape


def _recolour(pixels: Image, random: Generator) -> Image:
    strength = random.choice([0.4, 1.0, 1.5], p=[0.3, 0.5, 0.2])
    saturation, hue = np.exp(random.normal(0, 0.18 * strength)), random.normal(0, 0.07 * strength)
    mix = GREY + saturation * (np.eye(3) + hue * AROUND_GREY) @ (np.eye(3) - GREY)
    balance = np.exp(random.normal(0, (0.05, 0.05, 0.11)) * strength)
    exposure = np.exp(np.clip(random.normal(-0.03, 0.18 * strength), -0.5, 0.35))
    mixed = cv2.transform(pixels, mix * balance[:, np.newaxis] * exposure)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(random.normal(0, 0.16 * strength))
    toned = cv2.LUT(mixed, curve.round().astype(np.uint8))
    if random.random() < 0.3:
        x, y = coordinates(len(pixels))
        light = 1.1 - random.uniform(0, 0.35) * ((x - random.normal(0, 0.3)) ** 2 + y**2)
        toned = cv2.multiply(toned, cv2.merge([light.clip(0.3)] * 3), dtype=cv2.CV_8U)
    return np.asarray(toned, np.uint8)


def _degrade(pixels: NDArray, random: Generator) -> Image:
    side = len(pixels)
    if random.random() < 0.3:
        coarse = int(side * random.uniform(0.5, 0.95))
        pixels = resize(resize(pixels, coarse, coarse), side, side)
    elif random.random() < 0.35:
        sharpen = random.uniform(0.2, 1.2)
        pixels = cv2.addWeighted(pixels, 1 + sharpen, cv2.blur(pixels, (3, 3)), -sharpen, 0)
    if random.random() < 0.2:
        for line in range(random.integers(1, 6)):
            at = (int(random.integers(side // 8)), side // 4 + line * side // 14)
            cv2.putText(pixels, str(random.integers(10**7)), at, 0, 0.27, (235,) * 3, 1)
    if random.random() < 0.05:  # a processor's message, or part of its panel
        corner, size = random.integers(side, size=2), random.integers(4, (side // 2, side // 6))
        cv2.rectangle(
            pixels, (*corner.tolist(), *size.tolist()), random.integers(256, size=3).tolist(), -1
        )
    if random.random() < 0.2:
        grain = random.integers(0, random.integers(3, 12), pixels.shape, np.uint8)
        pixels = cv2.add(pixels, grain)
    if random.random() < 0.3:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 95)))
        jpeg = cv2.imencode(".jpg", pixels[..., ::-1], quality)[1]
        pixels = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
    return pixels
