"""Frames for the browser, and how a mask is drawn on them."""

import cv2
import numpy as np

from ml.findings import KeyFrame
from ml.video import Image, Mask

CECUM = "cecum"  # what the picture of the landmark has in place of a segment
LONGEST_SIDE = 640
# Cyan occurs neither in mucosa nor in stool. The outline shows the mask without its colour.
FILL_RGBA = (0, 229, 255, 70)
OUTLINE_RGBA = (130, 245, 255, 255)


def render(frame: KeyFrame) -> tuple[bytes, bytes]:
    """A JPEG and a transparent PNG of one size, without the black surround."""
    image, hidden = frame.cropped()
    mask = hidden.astype(np.uint8) * 255

    scale = LONGEST_SIDE / max(mask.shape)
    size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
    smoothing = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    picture = np.asarray(cv2.resize(image, size, interpolation=smoothing), np.uint8)
    overlay = cv2.cvtColor(_overlay(cv2.resize(mask, size) > 127), cv2.COLOR_RGBA2BGRA)
    return as_jpeg(picture), cv2.imencode(".png", overlay)[1].tobytes()


def as_jpeg(image: Image, quality: int = 88) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def with_mask(image: Image, hidden: Mask) -> Image:
    overlay = _overlay(hidden)
    opacity = overlay[..., 3:] / np.float32(255)
    return (image * (1 - opacity) + overlay[..., :3] * opacity).astype(np.uint8)


def _overlay(hidden: Mask) -> Image:
    overlay = np.zeros((*hidden.shape, 4), np.uint8)
    overlay[hidden] = FILL_RGBA
    outlines, _ = cv2.findContours(hidden.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(overlay, outlines, -1, OUTLINE_RGBA, thickness=2)
    return overlay
