"""DINOv2 features of training pictures, kept on disk because they are slow to make."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from ml.training.precision import mixed_precision
from ml.video.pictures.field import Image, resize

ENCODER = "vit_small_patch14_dinov2.lvd142m"
GRID = 18
SIDE = GRID * 14
WIDTH = 768
BLOCKS = (5, 11)  # the middle block knows texture, the last knows objects


class Encoder:
    def __init__(self, cache: Path, device: torch.device) -> None:
        self._cache, self.device = cache, device
        cache.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _network(self) -> torch.nn.Module:
        network = timm.create_model(ENCODER, pretrained=True, img_size=SIDE)
        return network.eval().to(self.device)

    def remember(self, pixels: Image) -> str:
        """Encode a picture unless that was done before, and return its key."""
        key = hashlib.sha256(pixels.tobytes()).hexdigest()
        path = self._cache / f"{key}.npy"
        if not path.exists():
            unfinished = path.with_suffix(".part.npy")
            np.save(unfinished, self._encode(pixels))
            unfinished.replace(path)
        return key

    def recall(self, key: str) -> NDArray[np.float16]:
        """A GRID x GRID x WIDTH map of features."""
        return np.ascontiguousarray(np.load(self._cache / f"{key}.npy"))

    @torch.inference_mode()
    def _encode(self, pixels: Image) -> NDArray[np.float16]:
        scaled = (resize(pixels, SIDE, SIDE) / 255 - IMAGENET_DEFAULT_MEAN) / IMAGENET_DEFAULT_STD
        batch = torch.tensor(scaled, dtype=torch.float32, device=self.device)[None]
        with mixed_precision(self.device):
            maps = self._network.forward_intermediates(  # type: ignore[operator]
                batch.permute(0, 3, 1, 2), indices=BLOCKS, norm=True, intermediates_only=True
            )
        return torch.cat(maps, dim=1)[0].permute(1, 2, 0).half().cpu().numpy()
