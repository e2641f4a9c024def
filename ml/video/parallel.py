"""Spread work over the cores. Decoders, OpenCV and the runtimes all let go of Python's lock."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_THREADS = 16  # each holds a decoder and its frames


def core_count() -> int:
    return min(cv2.getNumberOfCPUs(), MOST_THREADS)  # honours affinity and cgroup limits


def in_order(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Generator[Outcome]:
    """Like `map`, on a thread for each core. It takes only a few items ahead."""
    count = core_count()
    threads = ThreadPoolExecutor(count)
    coming: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            coming.append(threads.submit(work, item))
            if len(coming) >= 2 * count:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
