"""Bounds on a recording, set well above real use."""

from ml.errors import RecordingError

SMALLEST_SIDE = 32
LARGEST_SIDE = 8192
MOST_FRAMES = 2_000_000  # nine hours at 60 frames a second
LONGEST_S = 48 * 3600


def check_picture_size(height: int, width: int) -> None:
    if min(height, width) < SMALLEST_SIDE or max(height, width) > LARGEST_SIDE:
        raise RecordingError(
            f"The picture is {width} x {height} pixels; "
            f"each side must be {SMALLEST_SIDE} to {LARGEST_SIDE}."
        )


def check_length(frames: int, duration_s: float = 0) -> None:
    if frames > MOST_FRAMES:
        raise RecordingError(f"The recording has over {MOST_FRAMES:,} frames.")
    if duration_s > LONGEST_S:
        raise RecordingError(f"The recording lasts over {LONGEST_S // 3600} hours.")
