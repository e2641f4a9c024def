"""Bodies of type multipart/related, read into the spool and written from files, chunk by chunk."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from email.message import Message
from functools import partial
from pathlib import Path

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError

from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.net.spool import Spool, SpooledObject

DICOM_PARTS = 'multipart/related; type="application/dicom"'
DICOM_JSON = "application/dicom+json"
CHUNK_SIZE = 1 << 18


def boundary_in(content_type: str) -> str:
    """Raises unless the type is that of DICOM files in parts."""
    header = Message()
    header["Content-Type"] = content_type
    part_type = str(header.get_param("type", "application/dicom")).lower()
    boundary = header.get_boundary()
    if (header.get_content_type(), part_type) != ("multipart/related", "application/dicom"):
        raise DicomError(f"The body's type must be {DICOM_PARTS}.")
    if not boundary or not boundary.isascii():
        raise DicomError("The body's type names no boundary.")
    return boundary


def read_parts(
    chunks: Iterable[bytes], boundary: str, spool: Spool, on_part: Callable[[SpooledObject], None]
) -> None:
    """A part is handed over only once the boundary after it has come."""
    part, has_ended = SpooledObject(spool), False

    def end_part() -> None:
        nonlocal part
        on_part(part)
        part = SpooledObject(spool)

    def end() -> None:
        nonlocal has_ended
        has_ended = True

    def write(data: bytes, start: int, stop: int) -> None:
        part.write(memoryview(data)[start:stop])

    try:
        parser = MultipartParser(
            boundary, {"on_part_data": write, "on_part_end": end_part, "on_end": end}
        )
        for chunk in chunks:
            parser.write(chunk)
    except FormParserError as error:
        raise DicomError("The multipart body is malformed.") from error
    finally:
        part.discard()
    if not has_ended:
        raise RetriableDicomError("The multipart body ends before its last boundary.")


class Body:
    def __init__(self, paths: Sequence[Path]) -> None:
        boundary = uuid.uuid4().hex
        self._parts = [
            (f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode(), path)
            for path in paths
        ]
        self._end = f"--{boundary}--\r\n".encode()
        self.content_type = f"{DICOM_PARTS}; boundary={boundary}"
        sizes = (len(head) + path.stat().st_size + len(b"\r\n") for head, path in self._parts)
        self.length = sum(sizes) + len(self._end)

    def __iter__(self) -> Iterator[bytes]:
        for head, path in self._parts:
            yield head
            with path.open("rb") as file:
                yield from iter(partial(file.read, CHUNK_SIZE), b"")
            yield b"\r\n"
        yield self._end
