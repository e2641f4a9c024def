"""Run a bundle's weights in torch, which is how a GPU is used."""

import sys
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray

from ml.bundles.bundle import Bundle
from ml.findings import Procedure
from ml.networks.catalogue import load_network
from ml.networks.predictor import Predictor
from ml.runtime.runner import Outputs, joined


class TorchRunner:
    def __init__(
        self, bundle: Bundle, procedure: Procedure, device: str, half_precision: bool = False
    ) -> None:
        self._device, self._half_precision = torch.device(device), half_precision
        self._predictor = Predictor(load_network(bundle, procedure)).eval().to(self._device)
        self._largest_batch = sys.maxsize
        self._turn = Lock()  # one batch on the device at a time, so that its memory is bounded

    def __call__(self, pictures: NDArray[np.uint8]) -> Outputs:
        while True:
            size = min(self._largest_batch, len(pictures))
            try:
                starts = range(0, len(pictures), size)
                return joined([self._run(pictures[start : start + size]) for start in starts])
            except torch.OutOfMemoryError:
                if size == 1:
                    raise
                self._largest_batch = min(self._largest_batch, size // 2)

    @torch.inference_mode()
    def _run(self, pictures: NDArray[np.uint8]) -> Outputs:
        # Bytes cross the bus, and are scaled and normalised on the device.
        batch = torch.from_numpy(pictures)
        if self._device.type == "cuda":
            batch = batch.pin_memory()
        with self._turn, torch.autocast(self._device.type, torch.float16, self._half_precision):
            outputs = self._predictor(batch.to(self._device, non_blocking=True))
        return {name: values.float().cpu().numpy() for name, values in outputs.items()}
