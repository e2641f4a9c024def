"""A bundle's networks, ready to run on the chosen device."""

import logging
from threading import Lock
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ml.bundles.bundle import Bundle, load_bundle
from ml.errors import InputError
from ml.findings import Procedure
from ml.runtime import gpu
from ml.runtime.runner import Outputs, Runner
from ml.video.pictures.field import resize

logger = logging.getLogger(__name__)

Device = Literal["auto", "cpu", "cuda"]
BATCH_SIZES = {"cpu": 8, "cuda": 128}


class Model:
    def __init__(self, bundle: Bundle, device: Literal["cpu", "cuda"]) -> None:
        self.bundle, self.device = bundle, device
        self.batch_size = BATCH_SIZES[device]
        self._runners: dict[str, Runner] = {}
        self._shipped: Model | None = None
        self._loading = Lock()

    def input_size(self, procedure: Procedure) -> int:
        return self.bundle.network(procedure).input_size

    def run(self, procedure: Procedure, pictures: NDArray[np.uint8]) -> Outputs:
        """Several threads may call this at once."""
        graph = self.bundle.network(procedure).graph
        with gpu.noting_failure():
            with self._loading:
                if graph not in self._runners:
                    self._runners[graph] = self._load(procedure)
            return self._runners[graph](pictures)

    def warm_up(self) -> None:
        """Run a full batch through each network, so that a fault shows before any study."""
        for procedure in self.bundle.manifest.networks:
            side = self.input_size(procedure)
            self.run(procedure, np.zeros((self.batch_size, side, side, 3), np.uint8))

    def run_shipped(self, pictures: NDArray[np.uint8]) -> Outputs:
        """The shipped network's outputs, for a bundle that lacks some of its own."""
        with self._loading:
            self._shipped = self._shipped or Model(load_bundle(), self.device)
        side = self._shipped.input_size(Procedure.COLONOSCOPY)
        resized = np.stack([resize(picture, side, side) for picture in pictures])
        return self._shipped.run(Procedure.COLONOSCOPY, resized)

    def _load(self, procedure: Procedure) -> Runner:
        if self.device == "cuda":
            from ml.runtime.torch_runner import TorchRunner

            return TorchRunner(self.bundle, procedure, "cuda", half_precision=True)
        from ml.runtime.onnx_runner import OnnxRunner

        return OnnxRunner(self.bundle.folder / self.bundle.network(procedure).graph)


def load_model(bundle: Bundle, device: Device = "auto") -> Model:
    return Model(bundle, choose_device(device))


def choose_device(device: Device) -> Literal["cpu", "cuda"]:
    if device == "cpu":
        return "cpu"
    if not (obstacle := gpu.gpu_obstacle()):
        return "cuda"
    if device == "cuda":
        raise InputError(f"CUDA was asked for, but {obstacle}.")
    if gpu.gpu_is_installed():
        logger.warning("The CPU is used in place of CUDA, since %s.", obstacle)
    return "cpu"
