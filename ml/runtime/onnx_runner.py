"""Run an exported graph on the CPU."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ml.runtime.runner import Outputs, joined

# Larger batches fall out of the processor's cache and run slower.
BATCH = 4


class OnnxRunner:
    def __init__(self, graph: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # each core runs a batch of its own
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, pictures: NDArray[np.uint8]) -> Outputs:
        starts = range(0, len(pictures), BATCH)
        return joined([self._run(pictures[start : start + BATCH]) for start in starts])

    def _run(self, pictures: NDArray[np.uint8]) -> Outputs:
        values = self._session.run(self._names, {"pictures": pictures})
        return dict(zip(self._names, values, strict=True))
