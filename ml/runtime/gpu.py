"""Whether CUDA can be used, and whether it has failed in this process."""

import ctypes
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ml.errors import DeviceError

# Only some of torch's errors from the GPU have a class of their own: those of cuDNN have none.
_FROM_THE_GPU = re.compile("CUDA|cuDNN|CUDNN|CUBLAS|NVIDIA")

_failures: list[str] = []


def gpu_is_installed() -> bool:
    # Importing torch takes seconds and much memory, so first see whether there is a driver.
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return bool(find_spec("torch") and find_spec("timm"))


def gpu_obstacle() -> str:
    """Why the GPU cannot be used. torch calls a card available even if it has no code for it."""
    if not gpu_is_installed():
        return "it needs an NVIDIA GPU and the `gpu` extra"
    import torch

    if not torch.cuda.is_available():
        return f"it needs an NVIDIA GPU, and a driver for CUDA {torch.version.cuda or ''}".strip()
    try:
        with warnings.catch_warnings(action="ignore"):  # of an old card, in a dozen lines
            major, minor = torch.cuda.get_device_capability()
        built_for = [int(re.sub(r"\D", "", each)) for each in torch.cuda.get_arch_list()]
        if 10 * major + minor < (oldest := min(built_for, default=0)):
            return (
                f"the card has compute capability {major}.{minor}, "
                f"and this torch needs {oldest / 10} or more"
            )
        ones = torch.ones((1, 1, 3, 3), dtype=torch.float16, device="cuda")
        torch.conv2d(ones, ones).item()
    except RuntimeError as error:
        return f"the GPU does not compute ({_first_line(error)})"
    return ""


def gpu_failure() -> str | None:
    """After most CUDA errors every later call fails too, until the process is replaced."""
    return _failures[0] if _failures else None


@contextmanager
def noting_failure() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not _FROM_THE_GPU.search(cause := _first_line(error)):
            raise
        _failures.append(f"the GPU has failed ({cause})")
        raise DeviceError(_failures[-1]) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
