"""Which matrix turns a frame's YCbCr into RGB. The numbers are those of ITU-T H.273."""

import av

from ml.errors import RecordingError

IDENTITY, BT_709, UNSPECIFIED, RESERVED, BT_601 = 0, 1, 2, 3, 6
NO_MATRIX = (IDENTITY, UNSPECIFIED, RESERVED)
CONVERTIBLE_MATRICES = (*NO_MATRIX, BT_709, 4, 5, BT_601, 7, 9)
PERCEPTUAL_QUANTIZER = 16
HD_HEIGHT, HD_WIDTH = 720, 1280


def settle_colours(frame: av.VideoFrame) -> None:
    """Without a tag, high definition is BT.709 and anything smaller is BT.601."""
    if frame.colorspace in NO_MATRIX and not frame.format.is_rgb:
        is_hd = frame.height >= HD_HEIGHT or frame.width >= HD_WIDTH
        frame.colorspace = BT_709 if is_hd else BT_601
    # Neither is converted, and FFmpeg's scaler fails on values that it does not know.
    frame.color_trc = frame.color_primaries = UNSPECIFIED


def check_colours(codec: av.VideoCodecContext) -> None:
    """Stool is told by its colour, so a video whose colours would come out wrong is refused."""
    if codec.color_trc == PERCEPTUAL_QUANTIZER:
        raise RecordingError(
            "The video has a high dynamic range (PQ), which cannot be scored. Export it as SDR."
        )
    if codec.colorspace not in CONVERTIBLE_MATRICES:
        raise RecordingError(
            f"The video's colour matrix (number {codec.colorspace} of ITU-T H.273) cannot be read."
        )
