"""Single images joined into one multi-frame object, which remembers where each frame came from.

The joined object is for our own use. No archive holds it, so results cite the images.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from pydicom.dataelem import DataElement
from pydicom.encaps import itemize_fragment
from pydicom.tag import Tag

from dicom_node.errors import DicomError
from dicom_node.files import file_meta
from dicom_node.identity import MANUFACTURER, derived_uid
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import Header, read_header, summarise
from dicom_node.objects.image_series import SingleImage, times_s
from dicom_node.objects.similar_headers import SimilarHeaders
from dicom_node.syntaxes import ENCAPSULATED_UNCOMPRESSED, UNCOMPRESSED_SYNTAXES
from ml.findings import KeyFrame

# A private element with one line for each frame: its series UID and its instance UID.
_GROUP, _ORIGINS = 0x0099, 0x01


def joined_uid(run: list[SingleImage]) -> str:
    """The same images always give the same object."""
    return derived_uid("joined", _lines(run))


def is_joined(header: Header) -> bool:
    return MANUFACTURER in header.dataset.private_creators(_GROUP)


def as_sent(
    sources: Sequence[Header], key_frames: Sequence[KeyFrame]
) -> tuple[list[Header], list[KeyFrame]]:
    """What results cite. A joined object gives way to its first, last and key images."""
    cited: list[Header] = []
    moved: dict[int, KeyFrame] = {}
    for recording, source in enumerate(sources):
        own = {n: each for n, each in enumerate(key_frames) if each.recording == recording}
        if not (origins := _origins(source)):
            moved |= {n: replace(each, recording=len(cited)) for n, each in own.items()}
            cited.append(source)
            continue
        for number in sorted({1, len(origins), *(each.frame_number for each in own.values())}):
            moved |= {
                n: replace(each, recording=len(cited), frame_number=1)
                for n, each in own.items()
                if each.frame_number == number
            }
            cited.append(_image(source, origins[number - 1]))
    return cited, [moved[n] for n in sorted(moved)]


def join_images(run: list[SingleImage], folder: Path) -> Path:
    """Write one object for a run of capsule frames. Nothing is re-encoded."""
    first = read_header(run[0].path)
    dataset, syntax = first.dataset, first.transfer_syntax_uid
    dataset.remove_private_tags()
    dataset.private_block(_GROUP, MANUFACTURER, create=True).add_new(_ORIGINS, "UT", _lines(run))
    dataset.SOPInstanceUID = joined_uid(run)
    dataset.NumberOfFrames = len(run)
    dataset.FrameIncrementPointer = Tag("FrameTimeVector")
    steps_ms = "\\".join(f"{step:.3f}" for step in np.diff(times_s(run), prepend=0) * 1000)
    vector = DataElement("FrameTimeVector", "OB", _padded(steps_ms.encode(), b" "))
    vector.VR = "UN"  # as DS it could hold only 64 kB
    dataset.add(vector)
    # Native pixel data ends at 4 GB, and has no place for a frame that is lost.
    is_native = syntax in UNCOMPRESSED_SYNTAXES
    dataset.file_meta = file_meta(ENCAPSULATED_UNCOMPRESSED if is_native else syntax)
    target = folder / f"{dataset.SOPInstanceUID}.dcm"
    with TemporaryFile(dir=folder) as items:
        items.write(itemize_fragment(b""))  # an empty offset table
        headers = SimilarHeaders()
        for image in run:
            items.write(itemize_fragment(_padded(_frame(image.path, headers), b"\0")))
        items.seek(0)
        dataset.add_new("PixelData", "OB", items)
        dataset.save_as(target, enforce_file_format=True)
    return target


def _lines(run: list[SingleImage]) -> str:
    return "\n".join(f"{image.series_uid} {image.instance_uid}" for image in run)


def _frame(path: Path, headers: SimilarHeaders) -> bytes:
    try:
        return FrameStack(path, headers.parse).encoded(0)
    except DicomError:
        return b""  # it stays in its place, as a corrupt frame


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (len(data) % 2)


def _origins(header: Header) -> list[str]:
    if not is_joined(header):
        return []
    return header.dataset.get_private_item(_GROUP, _ORIGINS, MANUFACTURER).value.splitlines()


def _image(joined: Header, origin: str) -> Header:
    dataset = deepcopy(joined.dataset[: _GROUP << 16])
    dataset.file_meta = joined.dataset.file_meta
    dataset.SeriesInstanceUID, dataset.SOPInstanceUID = origin.split()
    del dataset.NumberOfFrames
    return summarise(dataset)
