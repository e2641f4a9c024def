"""Draw instruments, dye and surgical drapes over a picture."""

import cv2
import numpy as np
from numpy.random import Generator

from ml.synthetic.shapes import Map, blend, blobs, coordinates, noise
from ml.video.pictures.field import Image

SHEATHS = np.array([(245, 240, 235), (200, 205, 235), (150, 200, 240), (225, 205, 205)])
STEEL = (175, 165, 155)
DRAPES = np.array([(50, 110, 170), (50, 125, 115), (130, 175, 205), (215, 210, 205), (30, 60, 70)])
SKINS = np.array([(225, 175, 145), (195, 135, 90), (135, 85, 60), (215, 160, 70)])
GLOVES = np.array([(235, 220, 185), (240, 235, 225), (185, 150, 110), (110, 150, 210)])


def draw_instrument(random: Generator, pixels: Image) -> Image:
    """A sheath or forceps that enters at the edge, or a snare's wire."""
    if random.random() < 0.25:
        return _snare(random, pixels)
    steel = random.random() < 0.4
    colour = STEEL if steel else random.choice(SHEATHS)
    return _rod(random, pixels, colour, random.uniform(0.07, 0.17), roughness=0.3 * steel)


def draw_dye(random: Generator, pixels: Image) -> Image:
    """Indigo carmine or methylene blue, which takes out the red."""
    cover = cv2.GaussianBlur(blobs(random, len(pixels), random.uniform(0.12, 0.6), 2), (0, 0), 7)
    blue = np.array(
        [random.uniform(0.2, 0.55), random.uniform(0.6, 0.75), random.uniform(0.7, 0.9)]
    )
    return blend(pixels, pixels[..., :1] * blue, cover)


def draw_operation(random: Generator, tissue: Image, texture: Image) -> Image:
    """An open operation: a wound that shows this tissue, among skin, drapes, gloves and steel.

    The skin and the drapes take their light and shade from `texture`.
    """
    side = len(tissue)
    x, y = coordinates(side)
    x, y = x - random.normal(0, 0.15), y - random.normal(0, 0.15)
    radius = np.hypot(x * random.uniform(1, 1.6), y) + 0.07 * noise(random, side, 4, 2)
    grain = (texture[..., 1] + np.float32(40)) / float(texture[..., 1].mean() + 40)
    wound = random.uniform(0.45, 1.0)
    pixels = np.clip(tissue * random.uniform((0.8, 0.45, 0.5), 1.05), 0, 255).astype(np.uint8)
    for colours, edge, creases in (
        (SKINS, wound, 0.06),
        (DRAPES, wound + random.random() / 2, 0.2),
    ):
        shading = (1 + creases * noise(random, side, 5, 4)) * grain ** random.uniform(0.2, 1)
        surface = np.multiply.outer(shading, random.choice(colours))
        pixels = blend(pixels, surface, np.clip((radius - edge) * 40, 0, 1))
    for _ in range(random.integers(0, 5)):
        pixels = _rod(random, pixels, random.choice(GLOVES), random.uniform(0.1, 0.2), taper=0.1)
    for _ in range(random.integers(1, 5)):
        pixels = _rod(random, pixels, STEEL, random.uniform(0.02, 0.09), roughness=0.2)
    return pixels


def _from_the_edge(random: Generator, side: int) -> tuple[Map, Map]:
    """Distances along and across a line that starts at the edge and points inwards."""
    x, y = coordinates(side)
    start = random.uniform(0, 2 * np.pi)
    x, y = x + float(np.cos(start)), y + float(np.sin(start))
    heading = start + random.normal(0, 0.25)
    cos, sin = float(np.cos(heading)), float(np.sin(heading))
    return x * cos + y * sin, y * cos - x * sin


def _rod(
    random: Generator,
    pixels: Image,
    colour: np.ndarray | tuple[int, ...],
    radius: float,
    taper: float = 0.55,
    roughness: float = 0.0,
) -> Image:
    along, across = _from_the_edge(random, len(pixels))
    length = random.uniform(0.45, 1.0)
    width = radius * (1 - taper * np.clip(along / length, -0.5, 1))
    off_axis = np.hypot(across, np.maximum(along - length, 0)) / width
    shine = 0.5 * np.exp(-(((across / width - random.uniform(-0.4, 0.4)) / 0.2) ** 2))
    light = 1 - 0.45 * np.minimum(off_axis, 1) ** 2 - 0.2 * along + shine
    if roughness:
        light *= 0.8 + roughness * noise(random, len(pixels), 30)
    cover = np.clip((1 - off_axis) * 8, 0, 1) * random.uniform(0.8, 1)
    return blend(pixels, np.multiply.outer(light, colour), cover)


def _snare(random: Generator, pixels: Image) -> Image:
    along, across = _from_the_edge(random, len(pixels))
    reach = random.uniform(0.4, 0.7)
    loop = np.hypot(along - reach, across * random.uniform(1.3, 2.5)) - reach
    wire = np.multiply.outer(0.6 + 0.35 * np.sin(along * 150), STEEL)
    return blend(pixels, wire, np.clip(2 - np.abs(loop) / random.uniform(0.012, 0.025), 0, 1))
