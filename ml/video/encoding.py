"""Write H.264 in MP4 that every browser plays and seeks. It holds no sound and no metadata."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ml.video.pictures.colour import BT_709
from ml.video.pictures.field import Field, Image, fit_within, resize
from ml.video.pictures.picture import Picture, masked

MP4_OPTIONS = {"movflags": "faststart"}  # the index comes first, so that playing starts at once
# Close key frames and no reordering make every seek and step quick.
X264_OPTIONS = {"preset": "superfast", "crf": "21", "g": "15", "bf": "0"}
TICK_S = Fraction(1, 90_000)
CLIP_SIDE = 720


def encode(
    frames: Iterable[av.VideoFrame], times_s: Iterable[float], size: tuple[int, int], target: Path
) -> None:
    """Each frame is stretched to `size` (height, width), and shown at its time."""
    height, width = (side + side % 2 for side in size)
    reformatter = VideoReformatter()
    with av.open(target, "w", "mp4", MP4_OPTIONS) as output:
        stream = output.add_stream("libx264", 25, X264_OPTIONS, time_base=TICK_S)
        stream.height, stream.width, stream.pix_fmt = height, width, "yuv420p"
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = BT_709
        codec.color_range, codec.thread_type = ColorRange.MPEG, "AUTO"
        stamp = -1
        for frame, time_s in zip(frames, times_s, strict=False):
            shown = reformatter.reformat(
                frame,
                width,
                height,
                "yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                interpolation="BICUBIC",
            )
            stamp = max(round(time_s / TICK_S), stamp + 1)
            shown.pts, shown.time_base = stamp, TICK_S
            shown.pict_type = av.video.frame.PictureType.NONE
            output.mux(stream.encode(shown))
        output.mux(stream.encode())


def cut_out(image: Image, field: Field, side: int) -> Picture:
    """The endoscope picture in its own proportions, no larger than `side`."""
    left, top, right, bottom = field.pixel_box(*image.shape[:2])
    size = fit_within(bottom - top, right - left, side)
    return masked(resize(image[top:bottom, left:right], *size), field.inside(*size))
