"""Run a bundle's weights in torch, which is how a GPU is used."""

import numpy as np
import torch
from numpy.typing import NDArray

from ml.findings import Procedure
from ml.networks.catalogue import load_network
from ml.networks.predictor import Predictor
from ml.runtime.bundle import Bundle
from ml.runtime.model import Outputs


class TorchRunner:
    def __init__(self, bundle: Bundle, procedure: Procedure, device: str) -> None:
        self._device = torch.device(device)
        self._predictor = Predictor(load_network(bundle, procedure)).eval().to(self._device)

    @torch.inference_mode()
    def __call__(self, pictures: NDArray[np.uint8]) -> Outputs:
        outputs = self._predictor(torch.from_numpy(pictures).to(self._device))
        return {name: values.cpu().numpy() for name, values in outputs.items()}
