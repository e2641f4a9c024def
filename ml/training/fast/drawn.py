"""Synthetic examples: the demo's kind of picture, and views from outside the body."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.random import Generator
from sklearn.datasets import load_sample_images

from ml.anatomy import Region, Site
from ml.synthetic.bowel import draw_capsule_view, draw_colon
from ml.synthetic.rooms import draw_outside
from ml.training.examples import MAP_SIDE, SIDE, Example, one_hot
from ml.video.field import Image, resize

EVERYWHERE = np.ones((SIDE, SIDE), bool)


def drawn_bowel(random: Generator) -> Example:
    capsule, cecum = random.random() < 0.2, random.random() < 0.3
    score = int(random.integers(2 if cecum else 0, 4))
    if capsule:
        drawing = draw_capsule_view(random, SIDE, random.uniform(0.01, 0.7))
    else:
        drawing = draw_colon(random, SIDE, score, cecum)
    content = resize(drawing.content, MAP_SIDE, MAP_SIDE)
    example = Example(drawing.pixels, EVERYWHERE, capsule, content=content, content_weight=1.0)
    if capsule:
        return example
    regions = one_hot(Region.CECUM if cecum else frozenset(Region) - {Region.CECUM}, list(Region))
    return replace(
        example,
        usable=1.0,
        bbps=one_hot(score, range(4)),
        site=one_hot(Site.LOWER_GI, list(Site)),
        region=regions / regions.sum(),
    )


def outside_view(random: Generator) -> Example:
    pixels = draw_outside(random, SIDE) if random.random() < 0.65 else _photograph(random)
    return Example(pixels, EVERYWHERE, site=one_hot(Site.OUTSIDE, list(Site)))


@cache
def _photographs() -> list[Image]:
    return list(load_sample_images().images)


def _photograph(random: Generator) -> Image:
    """Part of one of scikit-learn's two sample photographs, for textures that are not drawn."""
    photograph = _photographs()[random.integers(len(_photographs()))]
    side = random.integers(100, min(photograph.shape[:2]))
    top, left = random.integers(np.subtract(photograph.shape[:2], side))
    part = photograph[top : top + side, left : left + side]
    return resize(np.ascontiguousarray(part[..., random.permutation(3)]), SIDE, SIDE)
