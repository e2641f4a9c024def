"""Draw what an endoscope shows outside the body: rooms, drapes, screens and colour bars."""

import cv2
import numpy as np
from numpy.random import Generator

from ml.synthetic.shapes import noise
from ml.video.pictures.field import Image

SURFACES = np.array(
    [(200, 200, 195), (120, 120, 125), (60, 110, 170), (60, 140, 130), (225, 215, 190),
     (40, 40, 45), (150, 180, 215), (130, 110, 190), (245, 245, 245), (160, 130, 100)]
)  # fmt: skip
BARS = np.array([(1, 1, 1), (1, 1, 0), (0, 1, 1), (0, 1, 0), (1, 0, 1), (1, 0, 0), (0, 0, 1)])


def draw_outside(random: Generator, side: int) -> Image:
    def colour() -> list[int]:
        if random.random() < 0.15:
            return random.integers(0, 256, 3).tolist()
        return np.clip(random.choice(SURFACES) + random.normal(0, 10, 3), 0, 255).tolist()

    image = np.full((side, side, 3), colour(), np.uint8)
    if random.random() < 0.12:
        image[:] = BARS[np.arange(side) * len(BARS) // side] * random.integers(180, 256)
    for _ in range(random.integers(0, 25)):
        start, end = random.integers(-side // 4, side * 5 // 4, (2, 2)).tolist()
        match random.integers(4):
            case 0:
                cv2.rectangle(image, start, end, colour(), -1)
            case 1:
                cv2.line(image, start, end, colour(), int(random.integers(1, side // 8)))
            case 2:
                cv2.circle(image, start, int(random.integers(2, side // 4)), colour(), -1)
            case _:
                cv2.putText(image, str(random.integers(10**9)), start, 0, 0.7, colour(), 2)
    shading = 1 + random.uniform(0, 0.25) * noise(random, side, int(random.integers(2, 9)), 4)
    shaded = cv2.GaussianBlur(image, (0, 0), random.uniform(0.3, 3)) * shading[..., np.newaxis]
    return np.clip(shaded, 0, 255).astype(np.uint8)
