"""A key frame as a PACS shows it: cropped to the picture, outlined and captioned."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from clearlumen.drawing.typesetting import typeset_picture
from clearlumen.wording import SCALES, clock
from dicom_node.results.images import OUTLINE_RGB, Illustration
from ml.findings import NOTICE, Findings, KeyFrame

CAPTION = Path(__file__).with_name("caption.typ")
NARROWEST = 640  # a smaller picture is enlarged, or its caption could not be read


def captioned(findings: Findings, frame: KeyFrame) -> Illustration:
    picture = _outlined(*frame.cropped())
    segment = f"{frame.segment.capitalize()} colon" if frame.segment else "Segment unknown"
    place = "Cecum" if frame.is_cecum else segment
    content = {
        "width": picture.shape[1],
        "score": frame.score,
        "where": f"{place}, at {clock(frame.time_s)}",
        "what": f"{SCALES[findings.procedure]} {frame.score} in this frame, "
        f"{frame.visibility:.0%} of the mucosa visible",
        "outline": OUTLINE_RGB if frame.mask.any() else None,
    }
    pixels = np.vstack([picture, typeset_picture(CAPTION, content)])
    text = f"{content['where']}. {content['what']}. {NOTICE}"
    return Illustration(pixels, text, is_anonymous=frame.text_checked)


def _outlined(image: NDArray[np.uint8], mask: NDArray[np.bool_]) -> NDArray[np.uint8]:
    height, width = mask.shape
    scale = max(1, NARROWEST / max(height, width))
    size = round(width * scale), round(height * scale)
    picture = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_CUBIC), np.uint8)
    hidden = cv2.resize(mask.astype(np.uint8) * 255, size) > 127
    edge = np.ones((2 * (max(size) // 320) + 1,) * 2)
    inside = cv2.erode(hidden.astype(np.uint8), edge, borderValue=0)
    picture[hidden & (inside == 0)] = OUTLINE_RGB
    spare = max(0, NARROWEST - size[0])
    return np.pad(picture, ((0, 0), (spare // 2, spare - spare // 2), (0, 0)))
