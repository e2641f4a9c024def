"""When each frame was acquired. A capsule recording plays much faster than that."""

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.tag import Tag

from dicom_node.errors import DicomError
from dicom_node.objects.values import number, text, with_decimal_point


def stated_duration_s(dataset: Dataset, frame_count: int) -> float | None:
    """How long a video plays, by its header."""
    step_ms = number(dataset, "FrameTime") or _playback_step_ms(dataset)
    return frame_count * step_ms / 1000 if step_ms and step_ms > 0 else None


def acquisition_times_s(
    dataset: Dataset, frame_count: int, plays_in_real_time: bool = False
) -> list[float]:
    """Seconds since the first frame (PS3.3 C.7.6.5.1)."""
    if frame_count == 1:
        return [0.0]
    steps_ms = _steps_ms(dataset, frame_count - 1, plays_in_real_time)
    if not (np.isfinite(steps_ms).all() and (steps_ms >= 0).all() and steps_ms.any()):
        raise DicomError("The frame times do not increase.")
    return [0.0, *(np.cumsum(steps_ms) / 1000).tolist()]


def _playback_step_ms(dataset: Dataset) -> float | None:
    rate = number(dataset, "CineRate") or number(dataset, "RecommendedDisplayFrameRate")
    return 1000 / rate if rate else None


def _steps_ms(dataset: Dataset, count: int, plays_in_real_time: bool) -> NDArray[np.float64]:
    # Read as bytes: past 64 kB the vector arrives as UN, and pydicom's DS objects are heavy.
    element = dataset.get_item("FrameTimeVector")
    vector = element.value if element is not None else None
    constant = text(dataset, "FrameTime")
    points_at_constant = dataset.get("FrameIncrementPointer") == Tag("FrameTime")
    try:
        if constant and (points_at_constant or not vector):
            return np.full(count, float(with_decimal_point(constant)))
        if not vector and plays_in_real_time and (step_ms := _playback_step_ms(dataset)):
            return np.full(count, step_ms)
        if not vector:
            raise DicomError(
                "The recording does not say when its frames were taken "
                "(it has neither Frame Time nor Frame Time Vector)."
            )
        is_raw = isinstance(vector, bytes)
        written = vector.decode() if is_raw else text(dataset, "FrameTimeVector")
        steps = np.array(with_decimal_point(written).rstrip("\0 \\").split("\\"), np.float64)
    except ValueError as error:
        raise DicomError("The frame times are not numbers.") from error
    if len(steps) not in (count, count + 1):  # the first frame's own 0 is sometimes left out
        raise DicomError(
            f"The list of frame times has {len(steps)} values for {count + 1} frames "
            "(Frame Time Vector)."
        )
    return steps[-count:]
