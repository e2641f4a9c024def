"""One frame's bytes to an RGB picture."""

import struct
from dataclasses import dataclass
from typing import Any, Self

import av
import numpy as np
from numpy.typing import NDArray
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space, get_decoder
from pydicom.uid import (
    UID,
    ExplicitVRLittleEndian,
    JPEG2000TransferSyntaxes,
    JPEGLossless,
    JPEGLosslessSV1,
    JPEGLSTransferSyntaxes,
)

from dicom_node.errors import DicomError
from dicom_node.objects.header import Header
from dicom_node.objects.values import integer, text
from dicom_node.syntaxes import ENCAPSULATED_UNCOMPRESSED, FRAME_SYNTAXES, JPEG_SYNTAXES

MAX_PIXELS = 8192 * 4320
MAX_FRAME_BYTES = 4 * MAX_PIXELS

_YBR = ("YBR_FULL", "YBR_FULL_422")
_COLOUR_MODELS = ("RGB", *_YBR, "YBR_ICT", "YBR_RCT")
_JPEG_SCAN = b"\xff\xda"
_JPEG_COLOUR_LABELS = (b"JFIF\0", b"\xff\xee\x00\x0eAdobe")
_JPEG_LS_FRAME = b"\xff\xf7"  # T.87 C.2.2
_JPEG_2000_SIZE = b"\xff\x4f\xff\x51"  # T.800 A.5.1
_JPEG_2000_CODING = b"\xff\x52"  # T.800 A.6.1


@dataclass(frozen=True)
class FrameFormat:
    syntax: UID
    rows: int
    columns: int
    colour_model: str
    planar_configuration: int
    bits_allocated: int
    bits_stored: int

    @classmethod
    def of(cls, header: Header) -> Self:
        dataset, syntax = header.dataset, header.transfer_syntax_uid
        if syntax not in (*FRAME_SYNTAXES, ENCAPSULATED_UNCOMPRESSED):
            raise DicomError(f"The frames' encoding cannot be read ({syntax.name}).")
        rows, columns = integer(dataset, "Rows") or 0, integer(dataset, "Columns") or 0
        if min(rows, columns) < 1 or rows * columns > MAX_PIXELS:
            raise DicomError(f"A picture of {columns} x {rows} pixels cannot be read.")
        model = text(dataset, "PhotometricInterpretation").upper()
        is_known = model in _COLOUR_MODELS or syntax in JPEG_SYNTAXES
        if not is_known or integer(dataset, "SamplesPerPixel") != 3:
            raise DicomError(
                "The frames are not in RGB or full-range YBR colour with three samples a pixel "
                f"(Photometric Interpretation '{model[:16]}')."
            )
        allocated = integer(dataset, "BitsAllocated") or 0
        stored = min(integer(dataset, "BitsStored") or allocated, allocated)
        if syntax in (*JPEG_SYNTAXES, *JPEG2000TransferSyntaxes):
            is_readable = allocated == stored == 8
        else:
            is_readable = allocated in (8, 16) and stored > 0
        if not is_readable:
            raise DicomError(
                f"Colour of {stored} bits in {allocated} cannot be read in '{syntax.name}'."
            )
        planar = integer(dataset, "PlanarConfiguration") == 1
        return cls(syntax, rows, columns, model, int(planar), allocated, stored)

    @property
    def uncompressed_length(self) -> int:
        samples = 2 if self.colour_model == "YBR_FULL_422" else 3
        return self.rows * self.columns * samples * self.bits_allocated // 8

    def decode(self, data: bytes) -> NDArray[np.uint8]:
        """Raises whatever the decoder raises on a corrupt frame."""
        samples, model = self._jpeg(data) if self.syntax in JPEG_SYNTAXES else self._other(data)
        if self.bits_stored != 8:
            samples = np.rint(samples * np.float32(255 / (2**self.bits_stored - 1)))
        picture = np.ascontiguousarray(samples, dtype=np.uint8)
        return convert_color_space(picture, "YBR_FULL", "RGB") if model in _YBR else picture

    def _jpeg(self, data: bytes) -> tuple[NDArray[Any], str]:
        """The samples, and the colour model that they are in."""
        # FFmpeg can be told to fail on damaged data, where libjpeg paints the rest grey.
        # A decoder that is used again fills some damage with an earlier frame, so each is new.
        codec = av.CodecContext.create("mjpeg", "r")
        codec.options = {"err_detect": "explode+bitstream+buffer", "max_pixels": str(MAX_PIXELS)}
        codec.thread_count = 1
        [frame] = codec.decode(av.Packet(data))
        if self.colour_model == "RGB" and frame.format.name == "yuvj444p":
            markers = data[: data.index(_JPEG_SCAN)]
            if not any(label in markers for label in _JPEG_COLOUR_LABELS):
                return np.moveaxis(frame.to_ndarray(), 0, -1), "RGB"  # FFmpeg only guessed YCbCr
        # FFmpeg calls three whole components of a lossless JPEG RGB, whatever they hold.
        is_untouched = frame.format.is_rgb and self.syntax in (JPEGLossless, JPEGLosslessSV1)
        model = self.colour_model if is_untouched else "RGB"
        return frame.to_ndarray(format="rgb24", threads=1), model

    def _other(self, data: bytes) -> tuple[NDArray[Any], str]:
        rows, columns = self._stated_size(data)
        if rows * columns > MAX_PIXELS:
            raise DicomError("The frame claims a picture that is too large to decode.")
        syntax = ExplicitVRLittleEndian if self.syntax == ENCAPSULATED_UNCOMPRESSED else self.syntax
        model = "RGB" if self._transforms_colours(data) else self.colour_model
        # A compressed frame has its own order, and shared chroma is never in planes.
        may_be_planar = not syntax.is_encapsulated and model != "YBR_FULL_422"
        options: dict[str, Any] = {
            "rows": rows,
            "columns": columns,
            "photometric_interpretation": model,
            "planar_configuration": self.planar_configuration if may_be_planar else 0,
            "number_of_frames": 1,
            "samples_per_pixel": 3,
            "bits_allocated": self.bits_allocated,
            "bits_stored": self.bits_stored,
            "pixel_representation": 0,
            "pixel_keyword": "PixelData",
            "correct_unused_bits": True,
        }
        source = encapsulate([data]) if syntax.is_encapsulated else data
        samples, properties = get_decoder(syntax).as_array(source, index=0, raw=True, **options)
        return samples, str(properties["photometric_interpretation"])

    def _stated_size(self, data: bytes) -> tuple[int, ...]:
        """Rows and columns. These decoders go by what the frame itself claims."""
        if self.syntax in JPEGLSTransferSyntaxes:
            return struct.unpack_from(">HH", data, data.index(_JPEG_LS_FRAME) + 5)
        if self.syntax in JPEG2000TransferSyntaxes:
            right, bottom = struct.unpack_from(">II", data, data.index(_JPEG_2000_SIZE) + 8)
            return bottom, right
        return self.rows, self.columns

    def _transforms_colours(self, data: bytes) -> bool:
        """A JPEG 2000 decoder undoes the frame's own transform, and so gives RGB."""
        if self.syntax not in JPEG2000TransferSyntaxes:
            return False
        return bool(data[data.index(_JPEG_2000_CODING, data.index(_JPEG_2000_SIZE)) + 8])
