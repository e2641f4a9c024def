"""Reads the headers of a run of single images, which differ in only a few elements.

A header that equals the last one byte for byte, those elements aside, is not parsed again.
"""

from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any, BinaryIO

from pydicom import Dataset, FileMetaDataset
from pydicom.dataelem import RawDataElement
from pydicom.filereader import data_element_generator
from pydicom.tag import BaseTag, Tag
from pydicom.valuerep import EXPLICIT_VR_LENGTH_32

from dicom_node.objects.header import OF_EACH_IMAGE, Header, ObjectKind, for_image, parse_header

_LONGEST_HEADER = 16384
_META_START = 132
_PIXEL_DATA = b"\xe0\x7f\x10\x00"
_UNDEFINED_LENGTH = 0xFFFFFFFF
# Besides private data and group lengths. A summary reads none of them.
_NOT_SUMMARISED = (
    "MediaStorageSOPInstanceUID",
    "InstanceCreationDate",
    "InstanceCreationTime",
    "AcquisitionNumber",
    "ImageComments",
    "LossyImageCompressionRatio",
)
_KEYWORDS = {Tag(keyword): keyword for keyword in (*OF_EACH_IMAGE, *_NOT_SUMMARISED)}


class SimilarHeaders:
    """Its headers share elements, so their data sets are not to be changed."""

    def __init__(self) -> None:
        self._pattern: _Pattern | None = None

    def parse(self, file: BinaryIO) -> Header:
        """As `parse_header`, for a file that stands at its start."""
        start = file.read(_LONGEST_HEADER)
        if self._pattern and (found := self._pattern.match(start)):
            header, end = found
            file.seek(end)
            return header
        file.seek(0)
        header, self._pattern = parse_header(file), None
        if header.kind is ObjectKind.STILL and start.startswith(_PIXEL_DATA, end := file.tell()):
            with suppress(Exception):  # whatever is odd about it, the next is parsed in full too
                self._pattern = _Pattern(header, start[:end])
        return header


@dataclass(frozen=True)
class _Slot:
    """An element whose value may differ."""

    before: bytes  # all that lies between the last slot and this one's length
    length_size: int
    element: RawDataElement


class _Pattern:
    def __init__(self, header: Header, start: bytes) -> None:
        self._header, self._slots, position = header, [], 0
        for each in _elements(header, start):
            if isinstance(each, RawDataElement) and _may_differ(each):
                size = 4 if each.VR is None or each.VR in EXPLICIT_VR_LENGTH_32 else 2
                self._slots.append(_Slot(start[position : each.value_tell - size], size, each))
                position = each.value_tell + each.length
        self._rest = start[position:]

    def match(self, start: bytes) -> tuple[Header, int] | None:
        """With the place of its pixel data."""
        changed, end = {}, 0
        for slot in self._slots:
            if not start.startswith(slot.before, end):
                return None
            position = end + len(slot.before) + slot.length_size
            length = int.from_bytes(start[position - slot.length_size : position], "little")
            end = position + length
            if (value := start[position:end]) != (slot.element.value or b""):
                changed[slot.element.tag] = slot.element._replace(length=length, value=value)
        if not start.startswith(self._rest + _PIXEL_DATA, end):
            return None
        keywords = {_KEYWORDS.get(tag, "") for tag in changed}
        return for_image(self._header, self._dataset_with(changed), keywords), end + len(self._rest)

    def _dataset_with(self, changed: dict[BaseTag, RawDataElement]) -> Dataset:
        model = self._header.dataset
        meta, own = dict(model.file_meta._dict), dict(model._dict)
        for tag, element in changed.items():
            (meta if tag >> 16 == 2 else own)[tag] = element
        dataset = Dataset(own)
        is_implicit_vr, _ = model.original_encoding
        dataset.set_original_encoding(is_implicit_vr, True, model.original_character_set)
        dataset.file_meta = FileMetaDataset(meta)
        return dataset


def _elements(header: Header, start: bytes) -> list[Any]:
    """With their places. Raises unless they are the header's."""
    is_implicit_vr, is_little_endian = header.dataset.original_encoding
    file = BytesIO(start)
    file.seek(_META_START)
    elements = [
        *data_element_generator(file, False, True, lambda tag, *_: tag.group != 2),
        *data_element_generator(file, bool(is_implicit_vr), True),
    ]
    tags = [*header.dataset.file_meta.keys(), *header.dataset.keys()]
    if not is_little_endian or [each.tag for each in elements] != tags:
        raise ValueError("The header is irregular.")
    return elements


def _may_differ(element: RawDataElement) -> bool:
    tag = element.tag
    is_private_data = tag.is_private and not tag.is_private_creator
    is_listed = tag in _KEYWORDS or is_private_data or tag.element == 0
    return is_listed and element.length != _UNDEFINED_LENGTH
