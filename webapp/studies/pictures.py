"""A key frame for the browser: the picture, and its mask as a layer to lay over it."""

import cv2
import numpy as np

from ml.findings import KeyFrame

LONGEST_SIDE = 640
# Cyan occurs neither in mucosa nor in stool. The outline shows the mask without its colour.
FILL_BGRA = (255, 229, 0, 70)
OUTLINE_BGRA = (255, 245, 130, 255)


def render(frame: KeyFrame) -> tuple[bytes, bytes]:
    """A JPEG and a transparent PNG of one size, without the black surround."""
    left, top, width, height = cv2.boundingRect(frame.image.max(axis=2))
    window = np.s_[top : top + height, left : left + width] if width else np.s_[:, :]
    image, mask = frame.image[window], frame.mask[window].astype(np.uint8) * 255

    scale = LONGEST_SIDE / max(mask.shape)
    size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    picture = cv2.cvtColor(cv2.resize(image, size, interpolation=smoothing), cv2.COLOR_RGB2BGR)
    hidden = cv2.resize(mask, size) > 127

    overlay = np.zeros((*hidden.shape, 4), np.uint8)
    overlay[hidden] = FILL_BGRA
    outlines, _ = cv2.findContours(hidden.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(overlay, outlines, -1, OUTLINE_BGRA, thickness=2)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
    return jpeg.tobytes(), cv2.imencode(".png", overlay)[1].tobytes()
