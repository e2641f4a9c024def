"""Tables as CSV or XLSX. Memory does not grow with the rows, and text never becomes a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from io import StringIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

Cell = str | int | float | bool | date | datetime | None

ROWS_PER_TAB = 1_048_575  # all that Excel opens, less the heading
_CHUNK = 1 << 16
# Where the list separator is a semicolon, Excel starts cells inside our quoted ones.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]{0,99}[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    title: str  # of its tab: at most 26 characters, and none of []:*?/\
    columns: Sequence[str]
    rows: Iterable[Sequence[Cell]]  # read once


def write_table(path: Path, table: Table) -> None:
    """The suffix gives the format. A reader finds the former file or the whole new one."""
    with replacing(path) as file:
        if path.suffix.lower() == ".xlsx":
            write_xlsx(file, [table])
        else:
            file.writelines(chunk.encode() for chunk in csv_chunks(table))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        with (draft := Path(folder, "draft")).open("wb") as file:
            yield file
        draft.replace(path)


def write_xlsx(file: IO[bytes], tables: Iterable[Table]) -> None:
    """A tab for each table, or more if it is long."""
    book = Workbook(write_only=True)
    for table in tables:
        tab = _new_tab(book, table.title, table.columns)
        for index, row in enumerate(table.rows):
            if index and not index % ROWS_PER_TAB:
                tab = _new_tab(book, f"{table.title} {index // ROWS_PER_TAB + 1}", table.columns)
            tab.append([_xlsx_cell(tab, value) for value in row])
    book.save(file)


def csv_chunks(table: Table) -> Iterator[str]:
    yield "\ufeff"  # without it, Excel does not read UTF-8
    writer = csv.writer(text := StringIO())
    for row in chain([table.columns], table.rows):
        writer.writerow(map(_csv_cell, row))
        if text.tell() > _CHUNK:
            yield text.getvalue()
            writer = csv.writer(text := StringIO())
    yield text.getvalue()


def _csv_cell(value: Cell) -> Cell:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return _FORMULA_START.sub("'", _printable(value)) if isinstance(value, str) else value


def _new_tab(book: Workbook, title: str, columns: Sequence[str]) -> Any:
    tab = book.create_sheet(title)
    tab.freeze_panes = "A2"
    headings = [_xlsx_cell(tab, column) for column in columns]
    for number, heading in enumerate(headings, start=1):
        heading.font = Font(bold=True)
        tab.column_dimensions[get_column_letter(number)].width = max(20, len(heading.value) + 2)
    tab.append(headings)
    return tab


def _xlsx_cell(tab: Any, value: Cell) -> Any:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)  # Excel knows no time zones
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(tab, _printable(value))
    cell.data_type = "s"
    return cell


def _printable(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
