"""Make new examples out of real ones: content laid over clean mucosa, and spoilt frames."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from ml.synthetic.shapes import blend, blobs, noise
from ml.training.examples import (
    MAP_SIDE,
    SIDE,
    UNKNOWN,
    Example,
    Floats,
    hidden_share,
    inside_map,
    one_hot,
)
from ml.video.pictures.field import Image, resize

# The scores that a frame may have, by the least share hidden.
SCORES_BY_SHARE = ((0.7, {0}), (0.2, {0, 1}), (0.08, {1, 2}), (0.025, {2}), (0.0, {2, 3}))


def composite(clean: Example, donor: Example, random: Generator) -> Example:
    """Lay the donor's content over a clean frame. A clean donor teaches that seams mean nothing."""
    turns = int(random.integers(4))
    pixels, content = np.rot90(donor.pixels, turns), np.rot90(donor.content, turns)
    within = np.rot90(cv2.erode(inside_map(donor), np.ones((3, 3), np.uint8)), turns)
    share = hidden_share(donor)
    cover = np.clip(2 * content - 0.5, 0, 1) if share > 0.02 else np.ones_like(content)
    if not 0.02 < share < 0.6 or random.random() < 0.3:
        cover = cover * blobs(
            random, MAP_SIDE, random.uniform(0.1, 0.7), int(random.integers(2, 7))
        )
    cover = cv2.GaussianBlur(cover * within, (0, 0), random.uniform(0.3, 1.2))
    # Stool runs from pale yellow to dark brown and green, and few of those shades are at hand.
    tint = np.exp(random.normal(0, (0.07, 0.05, 0.2)) + random.normal(-0.05, 0.15))
    if random.random() < 0.25:
        tint *= random.uniform(0.3, 0.7) * np.array([random.uniform(0.75, 1), 1, 1])
    lit = _relight(np.ascontiguousarray(pixels), clean.pixels, tint if share > 0.02 else np.ones(3))
    alpha = resize(cover, SIDE, SIDE) * random.uniform(0.85, 1)
    mixed = replace(
        clean,
        pixels=blend(clean.pixels, lit, alpha),
        content=np.maximum(clean.content, cover * (share > 0.02)),
        labelled=np.zeros_like(clean.labelled),
        region=clean.region * (share <= 0.02 or clean.region[0] == 0),
        tokens=clean.tokens[:0],
    )
    if share <= 0.02 or not clean.bbps.any():
        return mixed
    return replace(mixed, bbps=scores_for(hidden_share(mixed)))


def pool_of_fluid(clean: Example, random: Generator) -> Example:
    """Yellow fluid over a clean frame. Only what shows through tells clear from opaque."""
    heights = noise(random, MAP_SIDE, 2, 2)
    level = np.quantile(heights, random.uniform(0.35, 0.85))
    depth = np.clip((heights - level) * random.uniform(2, 6), 0, 1).astype(np.float32)
    passed = np.array([random.uniform(0.8, 1), random.uniform(0.9, 1.1), random.uniform(0.2, 0.65)])
    opaque = random.random() < 0.3
    wall = clean.pixels
    if opaque:
        fill = cv2.mean(wall, clean.inside.astype(np.uint8))[:3]
        coarse = resize(np.where(clean.inside[..., None], wall, np.array(fill, np.uint8)), 5, 5)
        red = cv2.resize(coarse[..., 0], (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        shade = np.array([1, random.uniform(0.65, 0.9), random.uniform(0.25, 0.7)])
        wall = np.multiply.outer(red * random.uniform(0.45, 0.95), shade)
    mixed = replace(
        clean,
        pixels=blend(clean.pixels, wall * passed, resize(depth, SIDE, SIDE)),
        content=np.maximum(clean.content, depth * opaque),
        labelled=np.zeros_like(clean.labelled),
        region=clean.region * (not opaque or clean.region[0] == 0),
        tokens=clean.tokens[:0],
    )
    return replace(mixed, bbps=scores_for(hidden_share(mixed) * opaque))


def scores_for(share: float) -> Floats:
    scores = next(scores for least, scores in SCORES_BY_SHARE if share >= least)
    return one_hot(frozenset(scores), range(4))


def _relight(donor: Image, host: Image, tint: np.ndarray) -> Image:
    """Content that lies in a shadow is darker."""
    host_light, donor_light = (
        cv2.GaussianBlur(resize(image, 16, 16)[..., 0].astype(np.float32), (0, 0), 1.5) + 30
        for image in (host, donor)
    )
    gain = resize(np.clip(host_light / donor_light, 0.4, 1.6) ** 0.6, SIDE, SIDE)
    gains = cv2.merge([gain * channel for channel in tint.tolist()])
    return np.asarray(cv2.multiply(donor, gains, dtype=cv2.CV_8U), np.uint8)


def spoil(example: Example, random: Generator) -> Example:
    """Blur, darkness, glare or red-out, beyond the point where anyone could judge the frame."""
    fill = cv2.mean(example.pixels, example.inside.astype(np.uint8))[:3]
    pixels = np.where(example.inside[..., None], example.pixels, np.array(fill, np.float32))
    match random.integers(5):
        case 0:
            pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(5, 12))
        case 1:
            pixels = cv2.filter2D(pixels, -1, _streak(random))
        case 2:
            pixels = pixels * random.uniform(0.04, 0.16)
        case 3:
            glare = cv2.GaussianBlur(blobs(random, SIDE, random.uniform(0.6, 0.9), 2), (0, 0), 8)
            pixels = cv2.GaussianBlur(pixels, (0, 0), 2) * (1 + 8 * glare[..., None])
        case _:
            red = (random.uniform(170, 255), random.uniform(40, 130), random.uniform(20, 80))
            pixels = np.multiply.outer(1 + random.uniform(0.05, 0.25) * noise(random, SIDE, 2), red)
    return Example(
        pixels=np.clip(pixels, 0, 255).astype(np.uint8),
        inside=example.inside,
        usable=0.0,
        bowel=example.bowel,
        enhanced=0.0 if example.enhanced == 0 else UNKNOWN,
        therapy=0.0 if example.therapy == 0 else UNKNOWN,
        site=example.site,
        region=example.region * (example.region[0] == 0),
        content_weight=0.3 * (example.content_weight and not example.content.any()),
    )


def _streak(random: Generator) -> np.ndarray:
    reach, angle = int(random.integers(14, 28)), random.uniform(0, np.pi)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1.0, 3)
    return kernel / kernel.sum()
