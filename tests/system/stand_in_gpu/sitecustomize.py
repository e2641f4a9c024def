"""On an analysis worker's PYTHONPATH: a GPU that computes on the CPU, and that files control.

While `broken` exists, a batch meets a CUDA error, and so does every later one in that process.
While `slow` exists, a batch does not end.
"""

import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

if sys.orig_argv[-1] == "analysis":
    from ml.runtime import gpu, model
    from ml.runtime.onnx_runner import OnnxRunner

    switches, errors = Path(os.environ["STAND_IN_GPU"]), []

    class Runner(OnnxRunner):
        def __init__(self, bundle, procedure, *_, **__):
            super().__init__(bundle.folder / bundle.network(procedure).graph)

        def __call__(self, pictures):
            while (switches / "slow").exists():
                time.sleep(0.05)
            if (switches / "broken").exists():
                errors.append("CUDA error: unspecified launch failure\nFor debugging consider...")
            if errors:
                raise RuntimeError(errors[0])
            return super().__call__(pictures)

    gpu.gpu_obstacle = lambda: ""
    model.BATCH_SIZES["cuda"] = 4
    sys.modules["ml.runtime.torch_runner"] = SimpleNamespace(TorchRunner=Runner)
