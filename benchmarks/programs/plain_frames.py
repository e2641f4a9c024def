"""Frames read without the product's short cuts."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from pydicom import dcmread
from pydicom.encaps import generate_frames

from dicom_node.objects.video import EncapsulatedVideo
from ml.video.pictures.colour import settle_colours
from ml.video.pictures.field import Image

COLONOSCOPY_FPS = 5
# FFmpeg's quick conversion rounds down, which makes a picture over one level too dark.
EXACT_COLOURS = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_ITEMS_START = 12  # after the Pixel Data element's tag, VR and length


def jpeg_frames(path: Path) -> Iterator[Image]:
    with path.open("rb") as file:
        count = dcmread(file, stop_before_pixels=True).NumberOfFrames
        file.read(_ITEMS_START)
        for data in generate_frames(file, number_of_frames=count):
            yield np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))


def video_frames(path: Path, keys_only: bool = False) -> Iterator[Image]:
    """Every frame is decoded, and five a second are returned. Or else the key frames alone."""
    with EncapsulatedVideo(path).open() as file, av.open(file, "r") as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        stream.codec_context.skip_frame = "NONKEY" if keys_only else "DEFAULT"
        step = 1 if keys_only else round((stream.guessed_rate or 0) / COLONOSCOPY_FPS)
        for index, frame in enumerate(container.decode(stream)):
            if index % step == 0:
                settle_colours(frame)  # which matrix is meant is a rule, not a short cut
                rgb = frame.reformat(format="rgb24", interpolation=EXACT_COLOURS)
                yield np.asarray(rgb.to_ndarray(), np.uint8)
