"""Draw a view of the bowel, with the exact mask of what hides its wall."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ml.synthetic.shapes import Map, blobs, coordinates, noise
from ml.video.pictures.field import Image

HIDDEN_SHARES = {0: (0.5, 0.8), 1: (0.2, 0.35), 2: (0.03, 0.06), 3: (0.0, 0.0)}


@dataclass(frozen=True)
class Drawing:
    pixels: Image
    content: Map


def draw_colon(random: Generator, side: int, score: int, cecum: bool = False) -> Drawing:
    light = _cecal_pole(random, side) if cecum else _tunnel(random, side)
    wall = _vessels(random, side, (228, 138, 112))
    stool = (150, 105, 25) if score == 0 else (205, 165, 50)
    share = random.uniform(*HIDDEN_SHARES[score])
    return _finish(random, wall, light, stool, share, glints=25)


def draw_capsule_view(random: Generator, side: int, hidden_share: float) -> Drawing:
    x, y = coordinates(side)
    light = (0.45 + 0.55 * _tunnel(random, side)) * (1 - 0.25 * (x**2 + y**2))
    villi = 1 + 0.04 * noise(random, side, 70)[..., np.newaxis]
    wall = _vessels(random, side, (215, 140, 88)) * villi
    return _finish(random, wall, light, (150, 150, 45), hidden_share, glints=0)


def _polar(random: Generator, side: int) -> tuple[Map, Map]:
    x, y = coordinates(side)
    x = x - random.uniform(-0.3, 0.3) + 0.04 * noise(random, side, 4)
    y = y - random.uniform(-0.3, 0.3) + 0.04 * noise(random, side, 4)
    return np.hypot(x, y), np.arctan2(y, x) + np.float32(random.uniform(0, 2 * np.pi))


def _tunnel(random: Generator, side: int) -> Map:
    """Rings of folds that recede into a dark lumen."""
    radius, angle = _polar(random, side)
    radius *= 1 + 0.07 * np.cos(3 * angle)
    ring = (np.log(radius + 0.02) * random.uniform(2, 2.8) + random.random()) % 1
    folds = cv2.GaussianBlur(1 - 0.38 * ring**2, (0, 0), side / 250)
    return np.asarray(np.clip(radius * 1.25 + 0.1, 0, 1) ** 0.8 * folds, np.float32)


def _cecal_pole(random: Generator, side: int) -> Map:
    """A blind end: three folds that meet at the slit of the appendix."""
    radius, angle = _polar(random, side)
    to_fold = np.abs(np.sin(1.5 * angle + 0.5 * radius)) * radius
    folds = 0.3 * np.exp(-((to_fold / 0.07) ** 2)) - 0.25 * np.exp(-((to_fold - 0.15) ** 2) / 0.006)
    slit = np.exp(-(((radius - 0.13) / 0.03) ** 2)) * np.clip(np.cos(angle) + 0.6, 0, 1)
    return np.asarray((0.66 + 0.15 * radius + folds) * (1 - 0.8 * slit), np.float32)


def _vessels(random: Generator, side: int, colour: tuple[int, int, int]) -> Map:
    lines = sum(np.exp(-((noise(random, side, cells, 3) / 0.07) ** 2)) for cells in (6, 11))
    absorbed = np.multiply.outer(lines, (0.05, 0.17, 0.13))
    tint = np.multiply(colour, random.uniform(0.96, 1.04, 3))
    return np.asarray(tint * (1 - absorbed), np.float32)


def _finish(
    random: Generator, wall: Map, light: Map, colour: tuple[int, ...], share: float, glints: int
) -> Drawing:
    side = len(wall)
    content = blobs(random, side, share, 4 if share > 0.1 else 7) if share else 0 * light
    lumps = np.multiply.outer(1 + 0.13 * noise(random, side, 14, 3), colour)
    cover = content[..., np.newaxis]
    lit = (wall * (1 - cover) + lumps * cover) * light[..., np.newaxis]
    pixels = np.clip(lit, 0, 255).astype(np.uint8)
    for x, y in random.integers(0, side, (glints, 2)).tolist():
        if light[y, x] > 0.6:
            axes = (1 + int(random.integers(side // 90 + 1)), 1)
            cv2.ellipse(pixels, (x, y), axes, random.uniform(0, 180), 0, 360, (250,) * 3, -1)
    return Drawing(pixels, content)
