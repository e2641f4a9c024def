"""Tables as downloads, in the site's time zone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from ml.sheets import Cell, Table, csv_chunks, write_xlsx

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_response(name: str, table: Table) -> StreamingHttpResponse:
    """The rows are read while the response is sent. `name` has no suffix."""
    disposition = content_disposition_header(True, f"{name}.csv")
    return StreamingHttpResponse(
        csv_chunks(_in_local_time(table)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


def xlsx_response(name: str, *tables: Table) -> FileResponse:
    """The workbook is spooled to disk, then sent."""
    file = TemporaryFile(dir=settings.HOME.scratch)  # noqa: SIM115 (the response closes it)
    write_xlsx(file, map(_in_local_time, tables))
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.xlsx", content_type=XLSX)


def _in_local_time(table: Table) -> Table:
    zone = timezone.get_current_timezone()  # slow to look up for each cell

    def local(row: Sequence[Cell]) -> list[Cell]:
        return [
            timezone.localtime(each, zone) if isinstance(each, datetime) else each for each in row
        ]

    return replace(table, rows=map(local, table.rows))
