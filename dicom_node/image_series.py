"""Tell capsule frames that were sent as single images from stills, and put them in order."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np

from dicom_node.errors import DicomError
from dicom_node.header import Header, Kind, read_header
from dicom_node.procedure import ProcedureHint
from dicom_node.values import integer, text

FEWEST_IMAGES = 50
FEWEST_BESIDE_CAPSULE_FRAMES = 10
FEWEST_BESIDE_A_RECORDING = 1000
# A capsule at its slowest takes a frame every few seconds. Chosen views lie minutes apart.
LONGEST_USUAL_STEP_S = 10
MOST_MISSING = 0.02
LARGEST_CAPSULE_SIDE = 720

_LAYOUT = ("Rows", "Columns", "PhotometricInterpretation", "PlanarConfiguration")


@dataclass(frozen=True, slots=True)
class SingleImage:
    """Far lighter than a header: a study may have a hundred thousand."""

    path: Path
    series_uid: str
    instance_uid: str
    number: int | None
    acquired_at: datetime | None
    layout: str


def may_be_capsule_frame(header: Header) -> bool:
    if header.kind is not Kind.STILL or header.is_ours:
        return False
    rows, columns = integer(header.dataset, "Rows"), integer(header.dataset, "Columns")
    has_the_shape = rows == columns and (rows or 0) <= LARGEST_CAPSULE_SIDE
    return header.hint is ProcedureHint.CAPSULE or (
        header.hint is ProcedureHint.UNKNOWN and has_the_shape
    )


def fewest_images(beside_a_recording: bool) -> int:
    return FEWEST_BESIDE_A_RECORDING if beside_a_recording else FEWEST_IMAGES


def find_runs(paths: Iterable[Path], fewest: int = FEWEST_IMAGES) -> list[list[SingleImage]]:
    """Each camera's images, in the order in which they were taken. Stills are left out."""
    images = {each.instance_uid: each for each in map(_read, paths) if each}.values()
    sizes = Counter(image.series_uid for image in images)
    groups = defaultdict(list)
    for image in images:
        # Some devices open a new series for every image.
        series = image.series_uid if sizes[image.series_uid] >= fewest else ""
        groups[series, image.layout].append(image)
    runs = [_in_order(group) for _, group in sorted(groups.items()) if len(group) >= fewest]
    runs = [run for run in runs if np.median(np.diff(times_s(run))) <= LONGEST_USUAL_STEP_S]
    _check_complete([image for run in runs for image in run])
    return runs


def times_s(run: list[SingleImage]) -> list[float]:
    moments = [image.acquired_at for image in run if image.acquired_at]
    return [(moment - moments[0]).total_seconds() for moment in moments]


def _read(path: Path) -> SingleImage | None:
    header = read_header(path)
    if not may_be_capsule_frame(header):
        return None
    layout = [text(header.dataset, keyword) for keyword in _LAYOUT]
    return SingleImage(
        path,
        header.series_uid,
        header.instance_uid,
        header.instance_number,
        header.acquired_at,
        " ".join([header.sop_class_uid, header.transfer_syntax_uid, *layout]),
    )


def _in_order(images: list[SingleImage]) -> list[SingleImage]:
    moments = {image.acquired_at for image in images}
    if None in moments or len(moments) == 1:
        raise DicomError(
            f"The {len(images):,} capsule images do not each say when they were taken."
        )
    return sorted(images, key=lambda each: (each.acquired_at, each.number or 0, each.instance_uid))


def _check_complete(images: list[SingleImage]) -> None:
    """Gaps in the numbering. Cameras may share one count, and an export may take every nth."""
    numbers = np.unique([image.number for image in images if image.number is not None])
    if len(numbers) < 2:
        return
    steps = np.diff(numbers)
    # Cameras that count apart start at round numbers far from each other.
    series = {image.number: image.series_uid for image in images}
    of_one_camera = [series[a] == series[b] for a, b in pairwise(numbers)]
    counted = steps[of_one_camera] if any(of_one_camera) else steps
    missing = int(np.maximum(counted // np.median(steps) - 1, 0).sum())
    if missing > MOST_MISSING * len(numbers):
        raise DicomError(
            f"The recording is incomplete: by their numbers, {missing:,} of "
            f"{len(numbers) + missing:,} capsule images are missing."
        )
