"""Divide frames into training, validation and test sets, by patient and never by frame."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from ml.anatomy import Region
from ml.datasets.frame import LabelledFrame, Split
from ml.errors import LabelError

# Groups of one stratum are dealt in this order, so that even three reach every split.
_DEAL: tuple[Split, ...] = ("train", "test", "validation", "train", "train", "train", "train")


def assign_splits(frames: Sequence[LabelledFrame], seed: int = 0) -> list[LabelledFrame]:
    """Five groups in seven train. The order of `frames` has no effect on the result.

    A source that names its own test or validation frames gets no more of them.
    """
    groups = _groups(frames)
    chosen: dict[str, Split] = {}
    strata: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, members in groups.items():
        if given := _given_split(members):
            chosen[name] = given
        else:
            counts = Counter(map(_stratum, members))
            strata[max(sorted(counts), key=counts.__getitem__)].append(name)

    closed = {(frame.source, frame.split) for frame in frames}
    for (source, *_), names in strata.items():
        half = sum(len(groups[name]) for name in names) / 2
        # A group that holds most of its stratum comes first, and so trains.
        names.sort(key=lambda name: (len(groups[name]) <= half, _rank(name, seed)))
        for name, split in zip(names, cycle(_DEAL)):
            chosen[name] = "train" if (source, split) in closed else split

    by_group = {frame.group: chosen[name] for name in groups for frame in groups[name]}
    return [replace(frame, split=by_group[frame.group]) for frame in frames]


def _groups(frames: Sequence[LabelledFrame]) -> dict[str, list[LabelledFrame]]:
    """Two groups that share a picture are one."""
    linked = DisjointSet(frame.group for frame in frames)
    first_group: dict[Path, str] = {}
    for frame in frames:
        linked.merge(frame.group, first_group.setdefault(frame.path, frame.group))
    members = defaultdict(list)
    for frame in frames:
        members[linked[frame.group]].append(frame)
    return {min(frame.group for frame in group): group for group in members.values()}


def _given_split(members: list[LabelledFrame]) -> Split | None:
    given = {frame.split: frame.path.name for frame in members if frame.split}
    if len(given) > 1:
        places = " and ".join(f"{name} is in {split}" for split, name in given.items())
        raise LabelError(f"one patient or video cannot be in two splits: {places}")
    return next(iter(given), None)


def _stratum(frame: LabelledFrame) -> tuple[str, ...]:
    if frame.usable is False:
        label = "unusable"
    elif frame.regions == {Region.CECUM}:
        label = "cecum"
    elif frame.bbps:
        label = f"bbps {min(frame.bbps)}"
    else:
        label = f"{frame.site} {bool(frame.obscured or (frame.hidden_share or 0) >= 0.25)}"
    return frame.source, frame.procedure, label


def _rank(name: str, seed: int) -> bytes:
    return hashlib.sha256(f"{seed} {name}".encode(errors="surrogateescape")).digest()
