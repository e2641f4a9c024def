"""From a decoder's own pixel format to RGB."""

from threading import local

import av
import numpy as np

from ml.video.pictures.field import Field, Image, fit_within
from ml.video.pictures.geometry import AS_STORED, Geometry


def to_rgb(
    frame: av.VideoFrame, within: int | None = None, geometry: Geometry = AS_STORED
) -> Image:
    """As it is shown."""
    frame = geometry.upright(frame)
    size = geometry.stretched(frame.height, frame.width)
    height, width = fit_within(*size, within or max(size))
    rgb = frame.reformat(width, height, "rgb24", interpolation="AREA")
    return np.array(rgb.to_ndarray(), np.uint8)


class Cropper(local):
    """Crops and scales in one step. Each thread gets a filter of its own."""

    def __init__(self, field: Field, side: int, geometry: Geometry) -> None:
        self._field, self._side, self._geometry = geometry.stored_field(field), side, geometry
        self._layout: tuple[object, ...] | None = None

    def crop(self, frame: av.VideoFrame) -> Image:
        layout = (frame.height, frame.width, frame.format.name, frame.colorspace, frame.color_range)
        if layout != self._layout:
            self._layout, self._graph = layout, self._build(frame)
        self._graph.vpush(frame)
        return self._geometry.turned(np.array(self._graph.vpull().to_ndarray(), np.uint8))

    def _build(self, frame: av.VideoFrame) -> av.filter.Graph:
        left, top, right, bottom = self._field.pixel_box(frame.height, frame.width)
        graph = av.filter.Graph()
        graph.threads = 1
        source = graph.add(
            "buffer",
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000"
            f":colorspace={int(frame.colorspace)}:range={int(frame.color_range)}",
        )
        graph.link_nodes(
            source,
            graph.add("crop", f"{right - left}:{bottom - top}:{left}:{top}"),
            graph.add("scale", f"{self._side}:{self._side}:flags=area+full_chroma_int"),
            graph.add("format", "rgb24"),
            graph.add("buffersink"),
        ).configure()
        return graph
