"""Scores of single images."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import PIL.Image

from clearlumen.api.models import StrPath, as_procedure, default_model
from ml.pipeline.stills import StillScore, score_stills
from ml.runtime.model import Model
from ml.video.pictures.field import Image

AnyImage = StrPath | PIL.Image.Image | Image


def score_frames(
    images: AnyImage | Iterable[AnyImage],
    procedure: str = "colonoscopy",
    *,
    model: Model | None = None,
) -> list[StillScore]:
    """Score each image, in order. Unusable ones get scores too.

    An image is a path, a Pillow image, or a uint8 array of height x width x RGB.
    `procedure` is "colonoscopy" or "capsule". Raises InputError for an image that cannot be read.
    """
    return list(stream_frame_scores(images, procedure, model))


def stream_frame_scores(
    images: AnyImage | Iterable[AnyImage], procedure: str, model: Model | None
) -> Iterator[StillScore]:
    is_one_array = isinstance(images, np.ndarray) and images.ndim < 4
    is_one = is_one_array or isinstance(images, str | os.PathLike | PIL.Image.Image)
    listed: Iterable[AnyImage] = [images] if is_one else images  # type: ignore[assignment,list-item]
    return score_stills(map(_source, listed), model or default_model(), as_procedure(procedure))


def _source(image: AnyImage) -> Path | Image:
    if isinstance(image, str | os.PathLike):
        return Path(image)
    return np.asarray(image.convert("RGB") if isinstance(image, PIL.Image.Image) else image)
