"""The tasks of EndoClean's three networks."""

from abc import abstractmethod

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ml.anatomy import CECUM, Region, Site
from ml.datasets.frame import LabelledFrame
from ml.findings import ADEQUATE_SCORE
from ml.networks.paper.endoclean import INPUT_SIZE
from ml.training.examples import ExampleStore
from ml.training.loop import Batch
from ml.training.losses import any_of_loss, soft_label_loss
from ml.training.paper.augment import colonoscopy_view
from ml.training.paper.task import Case, Settings, Task
from ml.video.pictures.field import resize


def _is_valid(frame: LabelledFrame) -> bool | None:
    """EndoClean has no other way to refuse the stomach or the room than to call them invalid."""
    return frame.usable if frame.site in (None, Site.LOWER_GI) else False


class FrameTask(Task):
    def __init__(self, store: ExampleStore) -> None:
        cases = map(self.case_of, range(len(store.frames)), store.frames)
        super().__init__(store, [case for case in cases if case])

    @staticmethod
    @abstractmethod
    def case_of(index: int, frame: LabelledFrame) -> Case | None: ...

    def arrays(self, case: Case) -> dict[str, NDArray]:
        example = self.store[case.index]
        pictures = resize(example.pixels, INPUT_SIZE, INPUT_SIZE)
        return {"pictures": pictures, "bbps": example.bbps, "region": example.region}

    def augmented(self, case: Case, random: Generator) -> dict[str, NDArray]:
        arrays = self.arrays(case)
        return {**arrays, "pictures": colonoscopy_view(arrays["pictures"], random)}


class FrameSelection(FrameTask):
    name = "frame selection"
    sides = ("unusable frames", "usable frames")
    settings = Settings(learning_rate=1e-3, batch_size=512, epochs=30)

    @staticmethod
    def case_of(index: int, frame: LabelledFrame) -> Case | None:
        valid = _is_valid(frame)
        return None if valid is None else Case(index, valid, (valid,))

    def arrays(self, case: Case) -> dict[str, NDArray]:
        return {**super().arrays(case), "valid": np.array(case.label, np.float32)}

    def augmented(self, case: Case, random: Generator) -> dict[str, NDArray]:
        """The weights make up for what imbalance is left after the draw."""
        drawn = {label: count**0.5 for label, count in self.counts.items()}
        weight = sum(drawn.values()) / len(drawn) / drawn[case.label]
        return {**super().augmented(case, random), "weight": np.array(weight, np.float32)}

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        weights = batch.get("weight")
        return functional.binary_cross_entropy_with_logits(logits, batch["valid"], weights)


class Anatomy(FrameTask):
    name = "anatomy"
    sides = ("frames of a region other than the cecum", "cecum frames")
    settings = Settings(learning_rate=1e-3, batch_size=64, epochs=30, weight_decay=1e-2)

    @staticmethod
    def case_of(index: int, frame: LabelledFrame) -> Case | None:
        if not frame.regions or _is_valid(frame) is False:
            return None
        answers = {region is Region.CECUM for region in frame.regions}
        return Case(index, frame.regions, tuple(answers) if len(answers) == 1 else ())

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return soft_label_loss(logits, batch["region"])

    def evidence(self, case: Case, logits: Tensor) -> list[float]:
        cecum = logits.softmax(dim=0)[CECUM]
        return [cecum.item() for _ in case.answers]


class Scoring(FrameTask):
    name = "BBPS"
    sides = ("frames of BBPS 2-3", "frames of BBPS 0-1")
    settings = Settings(learning_rate=3e-4, batch_size=64, epochs=30, cools=True)

    @staticmethod
    def case_of(index: int, frame: LabelledFrame) -> Case | None:
        if not frame.bbps or _is_valid(frame) is False:
            return None
        answers = {score < ADEQUATE_SCORE for score in frame.bbps}
        return Case(index, frame.bbps, tuple(answers) if len(answers) == 1 else ())

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return any_of_loss(logits, batch["bbps"])

    def evidence(self, case: Case, logits: Tensor) -> list[float]:
        poor = logits.softmax(dim=0)[:ADEQUATE_SCORE].sum()
        return [poor.item() for _ in case.answers]


# By the attribute of ml.networks.paper.endoclean.EndoClean that each trains.
LESSONS: dict[str, type[FrameTask]] = {
    "selection": FrameSelection,
    "anatomy": Anatomy,
    "scoring": Scoring,
}


def has_labels(frame: LabelledFrame) -> bool:
    return any(task.case_of(0, frame) for task in LESSONS.values())
