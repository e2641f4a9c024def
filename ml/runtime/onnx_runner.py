"""Run an exported graph on the CPU."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ml.runtime.runner import Outputs, joined

# Larger batches fall out of the processor's cache and run slower.
BATCH, INTEGER_BATCH = 4, 8
# An 8-bit graph also takes the pictures in this form, which it would be slow to make itself.
RGBA_INPUT = "pictures_rgba"


def open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core runs a batch of its own
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxRunner:
    def __init__(self, graph: Path) -> None:
        self._session = open_session(graph)
        self._names = [output.name for output in self._session.get_outputs()]
        self._takes_rgba = any(each.name == RGBA_INPUT for each in self._session.get_inputs())

    def __call__(self, pictures: NDArray[np.uint8]) -> Outputs:
        size = INTEGER_BATCH if self._takes_rgba else BATCH
        starts = range(0, len(pictures), size)
        return joined([self._run(pictures[start : start + size]) for start in starts])

    def _run(self, pictures: NDArray[np.uint8]) -> Outputs:
        inputs = {"pictures": pictures}
        if self._takes_rgba:
            rows = cv2.cvtColor(pictures.reshape(-1, *pictures.shape[2:]), cv2.COLOR_RGB2RGBA)
            inputs[RGBA_INPUT] = np.asarray(rows, np.uint8).reshape(*pictures.shape[:3], 4)
        values = self._session.run(self._names, inputs)
        return dict(zip(self._names, values, strict=True))
