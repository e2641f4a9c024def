"""Tell capsule frames that were sent as single images from stills, and put them in order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dicom_node.objects.header import Header, ObjectKind
from dicom_node.objects.procedure import ProcedureHint
from dicom_node.objects.values import integer, text

FEWEST_IMAGES = 50
FEWEST_BESIDE_CAPSULE_FRAMES = 10
FEWEST_BESIDE_A_RECORDING = 1000  # one that says it is no capsule's
# A capsule at its slowest takes a frame every few seconds. Chosen views lie minutes apart.
LONGEST_USUAL_STEP_S = 10
LARGEST_CAPSULE_SIDE = 720

_LAYOUT = ("Rows", "Columns", "PhotometricInterpretation", "PlanarConfiguration")
_MAY_BE_CAPSULE = (ProcedureHint.CAPSULE, ProcedureHint.UNKNOWN)


@dataclass(frozen=True, slots=True)
class SingleImage:
    """Far lighter than a header: a study may have a hundred thousand."""

    path: Path
    series_uid: str
    instance_uid: str
    number: int | None
    acquired_at: datetime | None
    layout: str


class Numbering(NamedTuple):
    series_uid: str
    series_number: int | None
    instance_number: int | None

    @classmethod
    def of(cls, header: Header) -> "Numbering":
        return cls(header.series_uid, header.series_number, header.instance_number)


class Hole(NamedTuple):
    """Capsule images whose numbers are missing."""

    after: datetime
    length_s: float
    images: int


@dataclass(frozen=True)
class Stills:
    """What the objects of a study that are no recordings come to."""

    runs: list[list[SingleImage]] = field(default_factory=list)  # each camera's, in order
    holes: list[Hole] = field(default_factory=list)
    untimed: int = 0  # capsule frames that are in no run, since they have no time of their own
    numbering: set[Numbering] = field(default_factory=set)


def may_be_capsule_frame(header: Header) -> bool:
    if header.kind is not ObjectKind.STILL or header.is_ours:
        return False
    if header.hint is not ProcedureHint.UNKNOWN:
        return header.hint is ProcedureHint.CAPSULE
    rows, columns = integer(header.dataset, "Rows"), integer(header.dataset, "Columns")
    return rows == columns and (rows or 0) <= LARGEST_CAPSULE_SIDE


class StillSorter:
    """Takes headers one by one, and keeps little of each."""

    def __init__(self) -> None:
        self._images: dict[str, SingleImage] = {}
        self._numbering: set[Numbering] = set()

    def add(self, path: Path, header: Header) -> None:
        self._numbering.add(Numbering.of(header))
        if may_be_capsule_frame(header):
            layout = [text(header.dataset, keyword) for keyword in _LAYOUT]
            self._images[header.instance_uid] = SingleImage(
                path,
                header.series_uid,
                header.instance_uid,
                header.instance_number,
                header.acquired_at,
                " ".join([header.sop_class_uid, header.transfer_syntax_uid, *layout]),
            )

    def sort(self, recordings: Sequence[Header]) -> Stills:
        chosen = _capsule_frames(list(self._images.values()), recordings)
        runs = [run for run in map(_in_order, chosen) if run]
        untimed = sum(map(len, chosen)) - sum(map(len, runs))
        return Stills(runs, list(_holes(runs)), untimed, self._numbering)


def times_s(run: list[SingleImage]) -> list[float]:
    moments = [image.acquired_at for image in run if image.acquired_at]
    return [(moment - moments[0]).total_seconds() for moment in moments]


def _capsule_frames(
    images: list[SingleImage], recordings: Sequence[Header]
) -> list[list[SingleImage]]:
    """By camera. Beside other capsule frames, less is asked: what is left out may be dirty."""
    is_beside_frames = any(header.hint in _MAY_BE_CAPSULE for header in recordings)
    fewest = FEWEST_BESIDE_A_RECORDING if recordings and not is_beside_frames else FEWEST_IMAGES
    groups = _by_camera(images)
    runs = [group for group in groups if len(group) >= fewest and not _are_far_apart(group)]
    if not runs and not is_beside_frames:
        return []
    return [
        group
        for group in groups
        if len(group) >= FEWEST_IMAGES
        or (len(group) >= FEWEST_BESIDE_CAPSULE_FRAMES and _are_close(group))
    ]


def _by_camera(images: list[SingleImage]) -> list[list[SingleImage]]:
    sizes = Counter(image.series_uid for image in images)
    groups = defaultdict(list)
    for image in images:
        # Some devices open a new series for every image.
        series = image.series_uid if sizes[image.series_uid] >= FEWEST_IMAGES else ""
        groups[series, image.layout].append(image)
    return [group for _, group in sorted(groups.items())]


def _are_close(images: list[SingleImage]) -> bool:
    return bool(_in_order(images)) and not _are_far_apart(images)


def _are_far_apart(images: list[SingleImage]) -> bool:
    steps_s = np.diff(times_s(_in_order(images)))
    return bool(len(steps_s) and np.median(steps_s) > LONGEST_USUAL_STEP_S)


def _in_order(images: list[SingleImage]) -> list[SingleImage]:
    """Those that say when they were taken. One time for all says nothing."""
    timed = [image for image in images if image.acquired_at]
    if len({image.acquired_at for image in timed}) < 2:
        return []
    return sorted(timed, key=lambda each: (each.acquired_at, each.number or 0, each.instance_uid))


def _holes(runs: list[list[SingleImage]]) -> Iterator[Hole]:
    """Cameras may share one count, or each have its own."""
    images = [image for run in runs for image in run if image.number is not None]
    counts: Iterable[list[SingleImage]] = [images]
    if len({image.number for image in images}) < len(images):
        by_series = defaultdict(list)
        for image in images:
            by_series[image.series_uid].append(image)
        counts = by_series.values()
    for count in counts:
        yield from _holes_in_one_count(count)


def _holes_in_one_count(images: list[SingleImage]) -> Iterator[Hole]:
    by_number = {image.number or 0: image for image in images}
    if len(by_number) < 2:
        return
    numbers = sorted(by_number)
    ordered = [by_number[number] for number in numbers]
    taken_s = times_s(ordered)
    steps, steps_s = np.diff(numbers), np.diff(taken_s)
    mean_step_s = np.ptp(taken_s) / np.ptp(numbers)
    missing = steps // np.quantile(steps, 0.5, method="lower") - 1  # an export may take every nth
    # Cameras that count apart start at round numbers far from each other.
    in_one_series = np.array([a.series_uid == b.series_uid for a, b in pairwise(ordered)])
    if in_one_series.mean() > 0.5:
        missing *= in_one_series
    for n in np.flatnonzero(missing > 0):
        after, count = ordered[n].acquired_at, int(missing[n])
        assert after
        # Times in whole seconds may show no step at all.
        step_s = max(steps_s[n], 0) / (count + 1) or mean_step_s
        yield Hole(after, float(count * step_s), count)
