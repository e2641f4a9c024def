"""Prepare the next batch on another thread while the network runs."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def prefetched_batches(items: Iterator[Item], size: int) -> Generator[list[Item]]:
    def take() -> list[Item]:
        return list(islice(items, size))

    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(take)
        while batch := coming.result():
            coming = thread.submit(take)
            yield batch
