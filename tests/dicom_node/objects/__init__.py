"""Small DICOM objects and videos for the tests, made without the code under test."""

import subprocess
from io import BytesIO

import av
import numpy as np
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import itemize_fragment

from tests.needs import program

ROWS, COLUMNS = 48, 64


def picture(index):
    """Smooth enough for JPEG, with three unlike channels and a red that tells the index."""
    rgb = np.empty((ROWS, COLUMNS, 3), np.uint8)
    rgb[..., 0] = 230 - index % 10 * 20
    rgb[..., 1] = np.linspace(60, 120, COLUMNS)
    rgb[..., 2] = np.linspace(10, 50, ROWS)[:, None]
    return rgb


def distance(first, second):
    return np.abs(first.astype(int) - second).mean()


def jpeg(rgb, **options):
    encoded = BytesIO()
    Image.fromarray(rgb).save(encoded, "JPEG", quality=95, **options)
    return encoded.getvalue()


def video_bytes(frames=25, codec="libx264", container="mp4", pixel_format="yuv420p"):
    encoded = BytesIO()
    with av.open(encoded, "w", format=container) as output:
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = output.add_stream(codec, rate=25, options=options)
        stream.width, stream.height, stream.pix_fmt = COLUMNS, ROWS, pixel_format
        for index in range(frames):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture(index), format="rgb24")))
        output.mux(stream.encode())
    return encoded.getvalue()


def even(data):
    return data + bytes(len(data) % 2)


def split(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def encapsulated(fragments, table=b""):
    return b"".join(itemize_fragment(even(each)) for each in [table, *fragments])


def dataset(syntax=uid.MPEG4HP41, **attributes):
    """Only what an object cannot do without. An attribute given as None is left out."""
    made = Dataset()
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = syntax
    defaults = {
        "SOPClassUID": uid.VideoEndoscopicImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": "1.2.3.4",
        "Rows": ROWS,
        "Columns": COLUMNS,
        "SamplesPerPixel": 3,
        "BitsAllocated": 8,
        "BitsStored": 8,
        "HighBit": 7,
        "PixelRepresentation": 0,
        "PlanarConfiguration": 0,
        "PhotometricInterpretation": "RGB",
    }
    made.update({key: value for key, value in (defaults | attributes).items() if value is not None})
    return made


def write(path, syntax=uid.MPEG4HP41, **attributes):
    dataset(syntax, **attributes).save_as(path, enforce_file_format=True)
    return path


def write_sparse_video(path, length):
    """One fragment of zeros that ends in b'last' and takes no room on disk."""
    with write(path).open("r+b") as file:
        file.seek(0, 2)
        file.write(b"\xe0\x7f\x10\x00OB\0\0\xff\xff\xff\xff" + itemize_fragment(b""))
        file.write(b"\xfe\xff\x00\xe0" + length.to_bytes(4, "little"))
        file.seek(length - 4, 1)
        file.write(b"last\xfe\xff\xdd\xe0\0\0\0\0")
    return path


def run(name, *arguments):
    command = [program(name), *map(str, arguments)]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", timeout=60
    )


def validation_errors(path):
    lines = run("dciodvfy", path).stdout.splitlines()
    assert lines, "dciodvfy names at least the kind of object"
    return [line for line in lines if "Error" in line or "Abort" in line]
