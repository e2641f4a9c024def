"""Stand-in groups for pictures without a patient id: near-duplicates stay together."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

from ml.datasets.files import open_picture
from ml.datasets.frame import LabelledFrame
from ml.errors import LabelError

log = logging.getLogger(__name__)

MIN_CORRELATION = 0.8
MAX_UNGROUPED = 50_000  # each is compared with every other picture
_SIDE = 16
_BLOCK = 256


def group_lookalikes(frames: Sequence[LabelledFrame]) -> list[LabelledFrame]:
    """A set of look-alikes joins the patient whom it most resembles, or else is its own group."""
    ungrouped = [frame for frame in frames if not frame.group_known]
    if not ungrouped:
        return list(frames)
    if len(ungrouped) > MAX_UNGROUPED:
        raise LabelError(f"over {MAX_UNGROUPED:,} pictures have no patient: add a patient column")
    for source, count in Counter(frame.source for frame in ungrouped).items():
        log.warning(
            "%s: %d pictures have no patient id. Look-alikes are kept together, but one patient "
            "may still be in two splits, which flatters the figures",
            source,
            count,
        )
    procedures = {frame.procedure for frame in ungrouped}
    ordered = sorted(
        (frame for frame in frames if frame.procedure in procedures),
        key=lambda frame: (frame.group_known, frame.path),
    )
    names = _group_names(ordered, len(ungrouped))
    return [frame if frame.group_known else replace(frame, group=names[frame]) for frame in frames]


def _group_names(frames: list[LabelledFrame], ungrouped: int) -> dict[LabelledFrame, str]:
    sets = DisjointSet(range(len(frames)))
    split = [frame.split for frame in frames]
    patient = [frame.group if frame.group_known else None for frame in frames]
    first_of: dict[str, int] = {}
    own = [(first_of.setdefault(name, i), i) for i, name in enumerate(patient) if name]
    for first, second in chain(own, _links(frames, ungrouped)):
        a, b = sets[first], sets[second]
        # What the user gave stands: a set never bridges two splits or two patients.
        if all(None in (of[a], of[b]) or of[a] == of[b] for of in (split, patient)):
            sets.merge(a, b)
            split[sets[a]], patient[sets[a]] = split[a] or split[b], patient[a] or patient[b]
    names: dict[int, str] = {}
    for index, frame in enumerate(frames[:ungrouped]):
        names.setdefault(sets[index], patient[sets[index]] or _stand_in(frame))
    return {frame: names[sets[index]] for index, frame in enumerate(frames[:ungrouped])}


def _stand_in(frame: LabelledFrame) -> str:
    """Named without the folders above, so that moving the data keeps the splits."""
    return "/".join(["like", frame.source, frame.split or "any", *frame.path.parts[-2:]])


def _links(frames: list[LabelledFrame], ungrouped: int) -> Iterator[tuple[int, int]]:
    """Each ungrouped picture with its few closest look-alikes, the most alike first."""
    prints = np.stack([_fingerprint(frame.path) for frame in frames])
    nearest = min(16, len(frames))
    links: list[tuple[float, int, int]] = []
    for start in range(0, ungrouped, _BLOCK):
        block = prints[start : min(start + _BLOCK, ungrouped)] @ prints.T
        for index, row in enumerate(block, start):
            others = np.argpartition(row, -nearest)[-nearest:]
            links += [(-row[i], index, int(i)) for i in others if row[i] >= MIN_CORRELATION]
    return ((first, second) for _, first, second in sorted(links))


def _fingerprint(path: Path) -> NDArray[np.float32]:
    """The middle of the picture, without the borders and vignette that all pictures share."""
    with open_picture(path) as picture:
        picture.draft("L", (4 * _SIDE, 4 * _SIDE))
        width, height = picture.size
        middle = (0.25 * width, 0.2 * height, 0.8 * width, 0.7 * height)
        small = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX, middle)
    grey = np.asarray(small, np.float32)
    detail = (grey - cv2.GaussianBlur(grey, (0, 0), 3)).ravel()
    detail -= detail.mean()
    return (detail / max(float(np.linalg.norm(detail)), 1.0)).astype(np.float32)
