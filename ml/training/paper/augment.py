"""EndoClean's augmentation, and a plainer one for capsule pictures. The strengths are ours."""

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torchvision.transforms import InterpolationMode, v2

from ml.synthetic.shapes import blank_a_corner
from ml.video.pictures.field import Image

# Colour is how stool is known, so the hue hardly moves.
_JITTER = v2.ColorJitter(brightness=0.2, contrast=0.2, saturation=0.2, hue=0.02)
# One resampling serves both the random affine and the random rotation.
_MOVE = v2.RandomAffine(
    180,
    translate=(0.05, 0.05),
    scale=(0.95, 1.1),
    shear=5,
    interpolation=InterpolationMode.BILINEAR,
)
BLANKED_CORNERS = 0.5


def colonoscopy_view(pixels: Image, random: Generator) -> Image:
    pixels = _recoloured(pixels, random)
    if random.random() < BLANKED_CORNERS:
        blank_a_corner(pixels, random)
    return _transformed(_MOVE, pixels, random)


def capsule_view(arrays: dict[str, NDArray], random: Generator) -> dict[str, NDArray]:
    """Mirror and turn `pictures` and its label maps together. That keeps a patch square."""
    turns, direction = int(random.integers(4)), random.choice([-1, 1])
    arrays = {**arrays, "pictures": _recoloured(arrays["pictures"], random)}
    return {
        name: np.rot90(values[::direction], turns).copy() if values.ndim else values
        for name, values in arrays.items()
    }


def _recoloured(pixels: Image, random: Generator) -> Image:
    return _transformed(_JITTER, pixels, random) * pixels.any(axis=2, keepdims=True)


def _transformed(transform: v2.Transform, pixels: Image, random: Generator) -> Image:
    """torchvision draws from torch's generator, but an example must depend on `random` alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(random.integers(2**63)))
        return transform(torch.from_numpy(pixels).permute(2, 0, 1)).permute(1, 2, 0).numpy()
