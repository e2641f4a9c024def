"""Rows of a CSV, TSV or XLSX file, as people save them. The one place that reads a sheet."""

import csv
import io
import logging
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import openpyxl

from ml.errors import LabelError
from ml.training.datasets.cells import is_blank, slug

T = TypeVar("T")
Line = tuple[int, list[str]]  # the row number that a spreadsheet shows, and the cells
log = logging.getLogger(__name__)

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 200_000_000
MAX_TITLE_ROWS = 50
KEY_COLUMNS = {"file", "sha256"}
_OTHER_NAMES = {
    "file": "filename file-name path file-path image picture image-file video-file",
    "sha256": "sha-256 checksum",
    "patient": "patient-id",
    "video": "video-id",
    "source": "dataset hospital",
    "bbps": "bbps-score",
    "region": "regions",
    "class": "label",
    "rater": "reader observer",
    "landmarks": "landmarks-s",
    "right-start": "right-start-s",
    "transverse-start": "transverse-start-s",
    "left-start": "left-start-s",
}
ALIASES = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, str]  # by column name, as a slug

    def error(self, problem: str) -> LabelError:
        return LabelError(f"{self.where}: {problem}")

    def get(self, column: str, parse: Callable[[str], T]) -> T | None:
        text = self.cells.get(column, "")
        if is_blank(text):
            return None
        try:
            return parse(text)
        except ValueError as problem:
            raise self.error(f"{column} is {text[:80]!r}: {problem}") from None

    def require(self, column: str, parse: Callable[[str], T]) -> T:
        value = self.get(column, parse)
        if value is None:
            raise self.error(f"{column} is missing")
        return value


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[str]
    rows: list[Row]

    def warn_of_unused(self, used: Collection[str]) -> None:
        """A misspelt heading would otherwise lose its labels without a word."""
        if unused := [name for name in self.columns if name not in {*used, *KEY_COLUMNS}]:
            log.warning("%s: columns not read: %s", self.path, ", ".join(unused))


def read_sheet(path: Path) -> Sheet:
    try:
        _check_size(path, path.stat().st_size)
        tables = _worksheets(path) if path.suffix.lower() == ".xlsx" else _delimited(path)
        rows = [row for name, lines in tables for row in _rows(name, lines)]
    except OSError as problem:
        raise LabelError(f"{path}: {problem.strerror}") from None
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text: save it as CSV UTF-8 or XLSX") from None
    if not rows:
        raise LabelError(f"{path}: expected a heading row with a file or sha256 column, then rows")
    return Sheet(path, list(dict.fromkeys(name for row in rows for name in row.cells)), rows)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise LabelError(f"{path} holds over {MAX_BYTES // 10**6} MB: divide it")


def _heading(cells: Iterable[str]) -> list[str] | None:
    names = [ALIASES.get(name, name) for name in map(slug, cells)]
    if not KEY_COLUMNS & set(names) and "video" in names:
        names[names.index("video")] = "file"
    return names if KEY_COLUMNS & set(names) and sum(map(bool, names)) > 1 else None


def _delimited(path: Path) -> Iterator[tuple[str, Iterable[Line]]]:
    text = path.read_text(encoding="utf-8-sig")
    for line in islice(io.StringIO(text), MAX_TITLE_ROWS):
        for delimiter in "\t;,|":
            if _heading(line.split(delimiter)):
                yield str(path), _lines(path, text, delimiter)
                return


def _lines(path: Path, text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines.extend(enumerate(reader, start=1))
    except csv.Error as problem:
        raise LabelError(f"{path}, row {len(lines) + 1}: check the quotes ({problem})") from None
    if not text.endswith("\n") and len(lines) > 1 and len(lines[-1][1]) < len(lines[-2][1]):
        raise LabelError(f"{path}, row {len(lines)}: the file ends in the middle of this row")
    return lines


def _worksheets(path: Path) -> Iterator[tuple[str, Iterable[Line]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(path, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise LabelError(f"{path} is not a readable XLSX workbook") from None
    for tab in book.worksheets:
        grid = [[_cell_text(cell) for cell in row] for row in tab.iter_rows()]
        # A patient id merged down over several rows belongs to each of them.
        for merged in tab.merged_cells.ranges:
            for row in grid[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        yield f"{path}, tab {tab.title}", enumerate(grid, start=1)


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int | float) and "%" in cell.number_format:
        return f"{cell.value * 100:g}%"
    return "" if cell.value is None else str(cell.value)


def _rows(name: str, lines: Iterable[Line]) -> Iterator[Row]:
    columns: list[str] | None = None
    heading: list[str] = []
    for number, raw in lines:
        cells = [cell.strip() for cell in raw]
        where = f"{name}, row {number}"
        if columns is None:
            columns, heading = _heading(cells), cells
            for column in filter(None, columns or []):
                if columns and columns.count(column) > 1:
                    raise LabelError(f"{where}: two columns mean {column}")
        elif any(cells) and cells != heading:
            if any(cells[max(i for i, column in enumerate(columns) if column) + 1 :]):
                raise LabelError(f"{where}: more cells than headings; is a decimal comma unquoted?")
            yield Row(where, {key: cell for key, cell in zip(columns, cells, strict=False) if key})
