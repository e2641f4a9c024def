"""Find writing in one frame, with the PP-OCR networks that the rapidocr package holds."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


DETECTOR, RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
SHORTER_SIDE = 512  # a smaller frame is enlarged, or its small type would be missed
LONGER_SIDE, LONGER_SIDE_FOR_COLOUR = 960, 640  # video stores colour at half size
STRIDE = 32
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
USUAL_REDNESS, REDNESS_DEVIATION = 150, 25  # Cr of mucosa
PIXEL_THRESHOLD, THINNEST_CORE = 0.2, 3
POSSIBLE_LINE, LIKELY_LINE = 0.3, 0.45
# The detector takes a glint, and even the whole picture, for a single letter.
LINE_ASPECT, TALL_LINE_ASPECT = 3, 2
TALL_LINE = 0.15  # of the frame
FEWEST_LETTERS = 2
READING_HEIGHT, READING_WIDTHS = 48, (96, 640)


def find_text(frame: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Lines of writing, with a margin for faint letters at their ends. Any thread may call it."""
    found = np.zeros(frame.shape[:2], bool)
    for (left, top, across, down), score in _proposals(frame):
        box = np.s_[top : top + down, left : left + across]
        if not found[box].all() and _is_writing(frame[box], score, len(frame)):
            margin = min(across, down)
            found[box[0], max(0, left - margin) : left + across + margin] = True
    return found


def _proposals(frame: NDArray[np.uint8]) -> Iterator[tuple[cv2.typing.Rect, float]]:
    # Green type is as bright as mucosa, and stands out only in how red it is.
    redness = cv2.cvtColor(_sized(frame, LONGER_SIDE_FOR_COLOUR), cv2.COLOR_RGB2YCrCb)[..., [1] * 3]
    for view in (
        (_sized(frame, LONGER_SIDE)[..., ::-1] - MEAN) / DEVIATION,
        np.clip((redness.astype(np.float32) - USUAL_REDNESS) / REDNESS_DEVIATION, -2, 2),
    ):
        yield from _lines(_run(DETECTOR, view)[0, 0], frame.shape[:2])


def _lines(
    probabilities: NDArray[np.float32], shape: tuple[int, ...]
) -> Iterator[tuple[cv2.typing.Rect, float]]:
    """The detector marks each line's shrunken core. The package can grow it back too, but takes
    longer to load than the detector does to run."""
    cores = cv2.dilate((probabilities > PIXEL_THRESHOLD).view(np.uint8), np.ones((2, 2), np.uint8))
    size = np.array(shape[::-1])
    for contour in cv2.findContours(cores, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (across, down), angle = core = cv2.minAreaRect(contour)
        if min(across, down) < THINNEST_CORE:
            continue
        inside = cv2.fillPoly(np.zeros_like(cores), [cv2.boxPoints(core).astype(np.int32)], 1)
        if (score := cv2.mean(probabilities, inside)[0]) >= POSSIBLE_LINE:
            growth = 2 * across * down / (across + down)
            corners = cv2.boxPoints((centre, (across + growth, down + growth), angle))
            corners = np.rint(corners * size / cores.shape[::-1]).clip(0, size - 1)
            yield cv2.boundingRect(corners.astype(np.int32)), score


def _sized(frame: NDArray[np.uint8], longer_side: int) -> NDArray:
    size = np.array(frame.shape[1::-1])
    scale = min(max(1, SHORTER_SIDE / size.min()), longer_side / size.max())
    size = np.maximum(np.rint(size * scale / STRIDE), 1).astype(int) * STRIDE
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(frame, size.tolist(), interpolation=method)


def _is_writing(crop: NDArray[np.uint8], score: float, frame_height: int) -> bool:
    """A clear line is writing in any script. Anything else has to be read."""
    shorter, longer = sorted(crop.shape[:2])
    if shorter >= TALL_LINE * frame_height:
        return longer >= TALL_LINE_ASPECT * shorter and _count_letters(crop) >= FEWEST_LETTERS
    is_clear_line = score >= LIKELY_LINE and longer >= LINE_ASPECT * shorter
    return is_clear_line or _count_letters(crop) >= FEWEST_LETTERS


def _count_letters(crop: NDArray[np.uint8]) -> int:
    narrowest, widest = READING_WIDTHS
    width = int(np.clip(READING_HEIGHT * crop.shape[1] / len(crop), 1, widest))
    bgr = cv2.resize(crop, (width, READING_HEIGHT))[..., ::-1] / np.float32(127.5) - 1
    padded = np.pad(bgr, ((0, 0), (0, max(0, narrowest - width)), (0, 0)))
    classes = _run(RECOGNISER, padded)[0].argmax(axis=1).tolist()
    return sum(_characters()[each].isalnum() for each, _ in groupby(classes))


@cache
def _characters() -> list[str]:
    """The recogniser's classes. The first stands between two characters."""
    listed = _session(RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


def _run(graph: str, pixels: NDArray) -> NDArray[np.float32]:
    return _session(graph).run(None, {"x": pixels.transpose(2, 0, 1)[np.newaxis]})[0]


@cache
def _session(graph: str) -> "InferenceSession":
    """Our own: the package's would download a network that it does not find."""
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = 1  # each core takes a frame of its own
    options.enable_mem_pattern = False  # a plan for each size of frame takes a third more memory
    content = files("rapidocr").joinpath("models", graph).read_bytes()
    return InferenceSession(content, options, ["CPUExecutionProvider"])
