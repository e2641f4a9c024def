"""What one network learns from: its cases, its loss and its optimiser's settings."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from ml.training.examples import ExampleStore
from ml.training.loop import Batch

SPLITS = ("train", "validation")


@dataclass(frozen=True)
class Window:
    """A labelled square of an example's picture."""

    top: int
    left: int
    dirty: bool


@dataclass(frozen=True)
class Case:
    index: int  # in the store
    label: Hashable  # its class, for balance
    answers: tuple[bool, ...]  # to the task's yes-or-no question: one for a frame or each window
    windows: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    batch_size: int
    epochs: int
    weight_decay: float = 0.0
    cools: bool = False  # warm up, then lower the rate to nothing


class Task(ABC):
    name: str
    sides: tuple[str, str]  # the no and the yes of its question, as a user would label them
    settings: Settings

    def __init__(self, store: ExampleStore, cases: Sequence[Case]) -> None:
        self.store = store
        self.training, self.validation = (
            [case for case in cases if store.frames[case.index].split == split] for split in SPLITS
        )
        self.counts = Counter(case.label for case in self.training)
        # A class is drawn in proportion to the square root of its number.
        self._cumulative = np.cumsum([self.counts[case.label] ** -0.5 for case in self.training])

    def lack(self) -> str | None:
        """Without both answers in both splits, giving everything one answer would look best."""
        for split, cases in zip(SPLITS, (self.training, self.validation), strict=True):
            given = {answer for case in cases for answer in case.answers}
            if missing := [side for n, side in enumerate(self.sides) if n not in given]:
                return f"the {split} split has no {' and no '.join(missing)}"
        return None

    def draw(self, random: Generator) -> dict[str, NDArray]:
        at = np.searchsorted(self._cumulative, random.uniform(0, self._cumulative[-1]))
        return self.augmented(self.training[at], random)

    @abstractmethod
    def arrays(self, case: Case) -> dict[str, NDArray]:
        """`pictures`, as bytes, and the labels."""

    @abstractmethod
    def augmented(self, case: Case, random: Generator) -> dict[str, NDArray]: ...

    def logits(self, network: Any, pictures: Tensor) -> Tensor:
        return network(pictures)

    @abstractmethod
    def loss(self, logits: Tensor, batch: Batch) -> Tensor: ...

    def evidence(self, case: Case, logits: Tensor) -> list[float]:
        """For each of the case's answers, how strongly the network says yes."""
        return [logits.item()]
