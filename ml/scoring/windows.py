"""Sums and runs over a time line, in time proportional to its length."""

import numpy as np
from numpy.typing import NDArray


def running_total(values: NDArray) -> NDArray[np.float64]:
    """Row n is the sum of the first n rows, so any slice's sum is one subtraction."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
    return totals


def centred_sum(time_s: NDArray, values: NDArray, window_s: float) -> NDArray[np.float64]:
    totals = running_total(values)
    first = np.searchsorted(time_s, time_s - window_s / 2 - 1e-6)
    end = np.searchsorted(time_s, time_s + window_s / 2 + 1e-6)
    return totals[end] - totals[first]


def moving_average(
    time_s: NDArray, values: NDArray, usable: NDArray, window_s: float
) -> NDArray[np.float64]:
    """Centred, over usable frames; NaN where the window holds none."""
    count = centred_sum(time_s, usable, window_s)
    sums = centred_sum(time_s, np.where(usable, values, 0), window_s)
    return np.divide(sums, count, out=np.full(len(count), np.nan), where=count > 0)


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The first and last index of each stretch of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


def sum_since(values: NDArray, restarts: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A running total that starts again, with that row's value, wherever `restarts` is true."""
    totals = running_total(values)
    return totals[1:] - totals[np.maximum.accumulate(np.arange(len(values)) * restarts)]
