"""Synthetic examples: the demo's kind of picture, therapy, and what is not bowel."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.datasets import load_sample_images

from ml.anatomy import Region, Site
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.rooms import draw_outside
from ml.synthetic.therapy import draw_dye, draw_instrument, draw_operation
from ml.training.examples import MAP_SIDE, SIDE, Example, one_hot
from ml.training.fast.colours import in_colours_of
from ml.video.pictures.field import Image, resize

EVERYWHERE = np.ones((SIDE, SIDE), bool)


def drawn_bowel(random: Generator) -> Example:
    capsule, cecum = random.random() < 0.2, random.random() < 0.3
    score = int(random.integers(2 if cecum else 0, 4))
    if capsule:
        drawing = draw_capsule_view(random, SIDE, random.uniform(0.01, 0.7))
    else:
        drawing = draw_colon(random, SIDE, score, cecum)
    content = resize(drawing.content, MAP_SIDE, MAP_SIDE)
    example = Example(
        drawing.pixels, EVERYWHERE, capsule, bowel=1.0, content=content, content_weight=1.0
    )
    if capsule:
        return example
    regions = one_hot(Region.CECUM if cecum else frozenset(Region) - {Region.CECUM}, list(Region))
    return replace(
        example,
        usable=1.0,
        enhanced=0.0,
        therapy=0.0,
        bbps=one_hot(score, range(4)),
        site=one_hot(Site.LOWER_GI, list(Site)),
        region=regions / regions.sum(),
    )


def with_therapy(example: Example, random: Generator) -> Example:
    """Neither an instrument nor dye is content, so a clean frame stays clean."""
    draw = draw_instrument if random.random() < 0.75 else draw_dye
    return replace(
        example,
        pixels=draw(random, example.pixels),
        therapy=1.0,
        region=example.region * (example.region[0] == 0),
        tokens=example.tokens[:0],
    )


def room(random: Generator) -> Example:
    return _outside(draw_outside(random, SIDE))


def operation(tissue: Example, texture: Example, random: Generator) -> Example:
    wound = _part_of(tissue.pixels, random, 0.55, 0.8)
    return _outside(draw_operation(random, wound, texture.pixels))


def photograph(labelled: Example | None, bowel: Example | None, random: Generator) -> Example:
    """Part of a picture from outside the body, or else of one of scikit-learn's two samples.
    In the colours of `bowel`, it teaches that pink is not enough."""
    whole = labelled.pixels if labelled else _samples()[random.integers(len(_samples()))]
    part = _part_of(whole, random, 0.45, 1)
    if bowel:
        part = in_colours_of(np.ascontiguousarray(part[..., random.permutation(3)]), bowel)
        for x, y in random.integers(0, SIDE, (random.choice([0, 10, 40]), 2)).tolist():
            axes = random.integers(1, (5, 3)).tolist()
            cv2.ellipse(part, (x, y), axes, random.uniform(0, 180), 0, 360, (250,) * 3, -1)
    return _outside(part)


def _outside(pixels: Image) -> Example:
    site = one_hot(Site.OUTSIDE, list(Site))
    return Example(pixels, EVERYWHERE, site=site, bowel=0.0, enhanced=0.0)


@cache
def _samples() -> list[Image]:
    return list(load_sample_images().images)


def _part_of(pixels: Image, random: Generator, least: float, most: float) -> Image:
    side = int(min(pixels.shape[:2]) * random.uniform(least, most))
    top, left = random.integers(np.subtract(pixels.shape[:2], side) + 1)
    return resize(np.ascontiguousarray(pixels[top : top + side, left : left + side]), SIDE, SIDE)
