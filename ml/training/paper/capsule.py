"""The capsule paper's tasks: Patch Loss on whole frames, or the same patches cut out."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ml.datasets.frame import LabelledFrame
from ml.networks.paper.patch_classifiers import PATCH_SIDE
from ml.training.examples import MAP_SIDE, SIDE, ExampleStore, make_example
from ml.training.loop import Batch
from ml.training.losses import patch_loss
from ml.training.paper.augment import capsule_view
from ml.training.paper.task import Case, Settings, Task, Window

MAP_SCALE = SIDE // MAP_SIDE
DIRTY_SHARE = 0.5  # the paper's rule from a mask to a patch's class


def has_labels(frame: LabelledFrame) -> bool:
    return frame.usable is not False and bool(
        frame.patches or frame.mask or frame.hidden_share == 0
    )


def labelled_windows(store: ExampleStore, index: int) -> tuple[Window, ...]:
    """A window on the middle of each patch; without patches, the tiles of a whole mask."""
    frame = store.frames[index]
    windows = tuple(_patch_windows(frame)) if frame.patches else ()
    return windows or tuple(_mask_windows(store, index))


def _patch_windows(frame: LabelledFrame) -> Iterator[Window]:
    for patch, place in zip(frame.patches, make_example(frame)[1], strict=True):
        if patch.label != "partial" and all(span.stop > span.start for span in place):
            starts = [(MAP_SCALE * (span.start + span.stop) - PATCH_SIDE) // 2 for span in place]
            top, left = np.clip(starts, 0, SIDE - PATCH_SIDE).tolist()
            yield Window(top, left, patch.label == "dirty")


def _mask_windows(store: ExampleStore, index: int) -> Iterator[Window]:
    example = store[index]
    content = _enlarged(example.content)
    for top, left in product(range(0, SIDE, PATCH_SIDE), repeat=2):
        inside = example.inside[_square(top, left)]
        if example.content_weight and inside.mean() > 0.25:
            hidden = content[_square(top, left)][inside].mean()
            yield Window(top, left, bool(hidden >= DIRTY_SHARE))


def _square(top: int, left: int) -> tuple[slice, slice]:
    return slice(top, top + PATCH_SIDE), slice(left, left + PATCH_SIDE)


def _enlarged(values: NDArray) -> NDArray:
    return values.repeat(MAP_SCALE, axis=0).repeat(MAP_SCALE, axis=1)


class CapsuleTask(Task):
    sides = ("clean patches", "dirty patches")

    def augmented(self, case: Case, random: Generator) -> dict[str, NDArray]:
        return capsule_view(self.arrays(case), random)


class Segmentation(CapsuleTask):
    name = "TransUNet"
    settings = Settings(learning_rate=1e-4, batch_size=16, epochs=50, cools=True)

    def __init__(self, store: ExampleStore) -> None:
        cases = []
        for index in range(len(store.frames)):
            if windows := labelled_windows(store, index):
                answers = tuple(window.dirty for window in windows)
                cases.append(Case(index, any(answers), answers, windows))
        super().__init__(store, cases)

    def arrays(self, case: Case) -> dict[str, NDArray]:
        """An outline counts as patches of one pixel."""
        example = self.store[case.index]
        dirty = example.content if example.content_weight else example.dirty
        labelled = np.maximum(example.labelled, np.float32(example.content_weight))
        return {
            "pictures": example.pixels,
            "dirty": _enlarged(dirty),
            "labelled": _enlarged(labelled) * example.inside,
        }

    def logits(self, network: Any, pictures: Tensor) -> Tensor:
        return network(pictures)["content"]

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return patch_loss(logits, batch["dirty"], batch["labelled"])

    def evidence(self, case: Case, logits: Tensor) -> list[float]:
        inside = logits.new_tensor(self.store[case.index].inside)
        hidden = logits.sigmoid() * inside
        squares = (_square(window.top, window.left) for window in case.windows)
        return [(hidden[at].sum() / inside[at].sum().clamp(min=1)).item() for at in squares]


class PatchClassification(CapsuleTask):
    name = "patch classifier"
    settings = Settings(learning_rate=1e-4, batch_size=64, epochs=30, cools=True)

    def __init__(self, store: ExampleStore) -> None:
        cases = [
            Case(index, window.dirty, (window.dirty,), (window,))
            for index in range(len(store.frames))
            for window in labelled_windows(store, index)
        ]
        super().__init__(store, cases)

    def arrays(self, case: Case) -> dict[str, NDArray]:
        (window,) = case.windows
        patch = self.store[case.index].pixels[_square(window.top, window.left)]
        return {"pictures": patch.copy(), "dirty": np.array(window.dirty, np.float32)}

    def logits(self, network: Any, pictures: Tensor) -> Tensor:
        return network.classify(pictures)

    def loss(self, logits: Tensor, batch: Batch) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, batch["dirty"])
