"""Read a still image."""

from pathlib import Path

import numpy as np
import PIL.Image

from ml.errors import RecordingError
from ml.video.limits import check_picture_size
from ml.video.pictures.field import Image


def read_image(path: Path) -> Image:
    try:
        with PIL.Image.open(path) as image:
            check_picture_size(image.height, image.width)
            return np.asarray(image.convert("RGB"))
    except (OSError, PIL.Image.DecompressionBombError, RecordingError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RecordingError(f"Cannot read the image {path}: {cause}") from error


def checked(image: Image) -> Image:
    """An image that a caller made. Floats are refused, since their range cannot be known."""
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
        raise RecordingError(
            f"An image must be uint8 of height x width x RGB, not {image.dtype} of {image.shape}."
        )
    check_picture_size(*image.shape[:2])
    return np.ascontiguousarray(image)
