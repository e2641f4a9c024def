"""Single images joined into one multi-frame object, which remembers where each frame came from.

The joined object is for our own use. No archive holds it, so results cite the images.
"""

from collections.abc import Iterable, Sequence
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
from dicom_node.frames import FrameStack
from dicom_node.header import Header, read_header, summarise
from dicom_node.identity import MANUFACTURER, derived_uid
from dicom_node.image_series import FEWEST_IMAGES, SingleImage, find_runs, times_s
from dicom_node.syntaxes import ENCAPSULATED_UNCOMPRESSED, UNCOMPRESSED_SYNTAXES
from ml.findings import KeyFrame

# A private element with one line for each frame: its series UID and its instance UID.
_GROUP, _ORIGINS = 0x0099, 0x01


def join_images(paths: Iterable[Path], folder: Path, fewest: int = FEWEST_IMAGES) -> list[Path]:
    """Write one object for each run of capsule frames among these files. Nothing is re-encoded."""
    runs = find_runs(paths, fewest)
    return [_join(run, folder / f"joined-{number}.dcm") for number, run in enumerate(runs, 1)]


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


def _join(run: list[SingleImage], target: Path) -> Path:
    first = read_header(run[0].path)
    dataset, syntax = first.dataset, first.transfer_syntax_uid
    dataset.remove_private_tags()
    origins = "\n".join(f"{image.series_uid} {image.instance_uid}" for image in run)
    dataset.private_block(_GROUP, MANUFACTURER, create=True).add_new(_ORIGINS, "UT", origins)
    dataset.SOPInstanceUID = derived_uid("joined", origins)
    dataset.NumberOfFrames = len(run)
    dataset.FrameIncrementPointer = Tag("FrameTimeVector")
    steps_ms = "\\".join(f"{step:.3f}" for step in np.diff(times_s(run), prepend=0) * 1000)
    vector = DataElement("FrameTimeVector", "OB", _padded(steps_ms.encode(), b" "))
    vector.VR = "UN"  # as DS it could hold only 64 kB
    dataset.add(vector)
    # Native pixel data ends at 4 GB, and has no place for a frame that is lost.
    is_native = syntax in UNCOMPRESSED_SYNTAXES
    dataset.file_meta = file_meta(ENCAPSULATED_UNCOMPRESSED if is_native else syntax)
    with TemporaryFile(dir=target.parent) as items:
        items.write(itemize_fragment(b""))  # an empty offset table
        for image in run:
            items.write(itemize_fragment(_padded(_frame(image.path), b"\0")))
        items.seek(0)
        dataset.add_new("PixelData", "OB", items)
        dataset.save_as(target, enforce_file_format=True)
    return target


def _frame(path: Path) -> bytes:
    try:
        return FrameStack(path).encoded(0)
    except DicomError:
        return b""  # it stays in its place, as a corrupt frame


def _padded(data: bytes, filler: bytes) -> bytes:
    return data + filler * (len(data) % 2)


def _origins(header: Header) -> list[str]:
    if MANUFACTURER not in header.dataset.private_creators(_GROUP):
        return []
    return header.dataset.get_private_item(_GROUP, _ORIGINS, MANUFACTURER).value.splitlines()


def _image(joined: Header, origin: str) -> Header:
    dataset = deepcopy(joined.dataset[: _GROUP << 16])
    dataset.file_meta = joined.dataset.file_meta
    dataset.SeriesInstanceUID, dataset.SOPInstanceUID = origin.split()
    del dataset.NumberOfFrames
    return summarise(dataset)
