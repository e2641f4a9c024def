"""Join an export's parts into one zip while it is sent, so that it is never stored twice."""

from collections.abc import Iterator
from io import RawIOBase
from typing import Any
from zipfile import ZipFile

from django.db.models import Q, QuerySet

from webapp.labelling.export.sheets import as_files
from webapp.labelling.models import Export, ExportPart
from webapp.labelling.signed import set_aside
from webapp.storage import open_object

CHUNK = 1 << 20


class _Pipe(RawIOBase):
    """It cannot seek, so a zip writes each size after its file."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(data)

    def drained(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)


def voided_parts(export: Export) -> QuerySet[ExportPart]:
    """Their studies have since been withdrawn, or filed under another patient."""
    return export.parts.filter(Q(study__in=set_aside()) | Q(study__voided_at__gt=export.asked_at))


def parts_to_send(export: Export) -> QuerySet[ExportPart]:
    return export.parts.exclude(file="").exclude(pk__in=voided_parts(export))


def zipped(export: Export) -> Iterator[bytes]:
    # By their random names, since the order of the studies would tell of their dates.
    return _joined(list(parts_to_send(export).order_by("file")))


def _joined(parts: list[ExportPart]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ZipFile(pipe, "w") as whole:
        for name, content in as_files(part.rows for part in parts):
            whole.writestr(name, content)
        for part in parts:
            with open_object(part.file.name) as file, ZipFile(file) as archive:
                for name in archive.namelist():
                    with (
                        archive.open(name) as source,
                        whole.open(name, "w", force_zip64=True) as target,
                    ):
                        while chunk := source.read(CHUNK):
                            target.write(chunk)
                            yield pipe.drained()
    yield pipe.drained()
