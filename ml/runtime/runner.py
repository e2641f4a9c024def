"""What the CPU and GPU runners share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Outputs = dict[str, NDArray[np.float32]]  # probabilities, one row per picture
Runner = Callable[[NDArray[np.uint8]], Outputs]  # takes pictures as N x side x side x RGB


def joined(parts: list[Outputs]) -> Outputs:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
