"""One frame's bytes to an RGB picture."""

import math
import struct
from dataclasses import dataclass
from typing import Any, Self

import av
import numpy as np
from numpy.typing import NDArray
from pydicom.encaps import encapsulate
from pydicom.pixels import get_decoder
from pydicom.uid import (
    UID,
    ExplicitVRLittleEndian,
    JPEG2000TransferSyntaxes,
    JPEGLSTransferSyntaxes,
)

from dicom_node.errors import DicomError
from dicom_node.header import Header
from dicom_node.syntaxes import ENCAPSULATED_UNCOMPRESSED, FRAME_SYNTAXES, JPEG_SYNTAXES
from dicom_node.values import integer, text

MAX_PIXELS = 8192 * 4320
MAX_FRAME_BYTES = 4 * MAX_PIXELS

_COLOUR_MODELS = {"RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT"}
_START_OF_IMAGE = b"\xff\xd8"
_JPEG_LS_FRAME = b"\xff\xf7"  # T.87 C.2.2
_JPEG_2000_SIZE = b"\xff\x4f\xff\x51"  # T.800 A.5.1
# Without this marker a JPEG decoder takes three unlabelled components for YCbCr.
_ADOBE_RGB_MARKER = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


@dataclass(frozen=True)
class FrameFormat:
    syntax: UID
    rows: int
    columns: int
    colour_model: str
    planar_configuration: int

    @classmethod
    def of(cls, header: Header) -> Self:
        dataset, syntax = header.dataset, header.transfer_syntax_uid
        if syntax not in (*FRAME_SYNTAXES, ENCAPSULATED_UNCOMPRESSED):
            raise DicomError(f"Frames in the transfer syntax '{syntax.name}' cannot be read.")
        rows, columns = integer(dataset, "Rows") or 0, integer(dataset, "Columns") or 0
        if min(rows, columns) < 1 or rows * columns > MAX_PIXELS:
            raise DicomError(f"A picture of {columns} x {rows} pixels cannot be read.")
        colour_model = text(dataset, "PhotometricInterpretation")
        is_known = colour_model in _COLOUR_MODELS or syntax in JPEG_SYNTAXES
        layout = integer(dataset, "SamplesPerPixel"), integer(dataset, "BitsAllocated")
        if not is_known or layout != (3, 8):
            raise DicomError("The frames are not 8-bit RGB or YBR colour.")
        return cls(
            syntax, rows, columns, colour_model, integer(dataset, "PlanarConfiguration") or 0
        )

    @property
    def uncompressed_length(self) -> int:
        return self.rows * self.columns * (2 if self.colour_model == "YBR_FULL_422" else 3)

    def decode(self, data: bytes) -> NDArray[np.uint8]:
        """Raises whatever the decoder raises on a corrupt frame."""
        picture = self._jpeg(data) if self.syntax in JPEG_SYNTAXES else self._other(data)
        return np.ascontiguousarray(picture, dtype=np.uint8)

    def _jpeg(self, data: bytes) -> NDArray[Any]:
        if self.colour_model == "RGB" and b"JFIF\0" not in data[:16]:
            data = data.replace(_START_OF_IMAGE, _START_OF_IMAGE + _ADOBE_RGB_MARKER, 1)
        # FFmpeg can be told to fail on damaged data, where libjpeg paints the rest grey.
        # A decoder that is used again fills some damage with an earlier frame, so each is new.
        codec = av.CodecContext.create("mjpeg", "r")
        codec.options = {"err_detect": "explode+bitstream+buffer", "max_pixels": str(MAX_PIXELS)}
        codec.thread_count = 1
        [frame] = codec.decode(av.Packet(data))
        return frame.to_ndarray(format="rgb24", threads=1)

    def _other(self, data: bytes) -> NDArray[Any]:
        options: dict[str, Any] = {
            "rows": self.rows,
            "columns": self.columns,
            "photometric_interpretation": self.colour_model,
            "planar_configuration": self.planar_configuration,
            "number_of_frames": 1,
            "samples_per_pixel": 3,
            "bits_allocated": 8,
            "bits_stored": 8,
            "pixel_representation": 0,
            "pixel_keyword": "PixelData",
        }
        if self._stated_pixels(data) > MAX_PIXELS:
            raise DicomError("The frame claims a picture that is too large to decode.")
        syntax = ExplicitVRLittleEndian if self.syntax == ENCAPSULATED_UNCOMPRESSED else self.syntax
        source = encapsulate([data]) if syntax.is_encapsulated else data
        picture, _ = get_decoder(syntax).as_array(source, index=0, **options)
        return picture

    def _stated_pixels(self, data: bytes) -> int:
        """These decoders set memory aside for whatever size the frame itself claims."""
        if self.syntax in JPEGLSTransferSyntaxes:
            return math.prod(struct.unpack_from(">HH", data, data.index(_JPEG_LS_FRAME) + 5))
        if self.syntax in JPEG2000TransferSyntaxes:
            return math.prod(struct.unpack_from(">II", data, data.index(_JPEG_2000_SIZE) + 8))
        return self.rows * self.columns
