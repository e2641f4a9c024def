"""Rows of a CSV, TSV or XLSX file, as people save them. The one place that reads a sheet."""

import csv
import io
import math
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any, TypeVar

import charset_normalizer
import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from ml.errors import LabelError

T = TypeVar("T")
Line = tuple[int, list[str]]  # the row number that a spreadsheet shows, and the cells
Tabs = Iterator[tuple[str, Iterable[Line]]]

MAX_TITLE_ROWS = 50
# All that Excel saves in the West. With more to choose from, a short file would be garbled.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BYTES_PER_CELL = 20
_DAMAGED = (zipfile.BadZipFile, zlib.error, OSError, KeyError, ValueError, TypeError, SyntaxError)
_RANGE = re.compile(rb"""[<:](?:mergeCell|hyperlink)\s[^<>]*?\bref=["']([\w$]+:[\w$]+)""")
DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
NOT_GIVEN = {"", "-", "--", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "unknown"}


def tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(DASHES).strip().casefold()


def is_blank(text: str) -> bool:
    return tidy(text) in NOT_GIVEN


def slug(text: str) -> str:
    """`Upper GI`, `upper_gi` and `upperGI` are all `upper-gi`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace("%", " percent")
    return "-".join(re.findall(r"[^\W_]+", tidy(spaced)))


@dataclass(frozen=True)
class Layout:
    heading: Callable[[Iterable[str]], list[str] | None]  # the column names, if these are headings
    max_bytes: int  # also of a workbook once unpacked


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


def read_rows(name: str, file: IO[bytes], layout: Layout) -> list[Row]:
    """Those below a heading row, in every tab. `name` gives the format, and starts each message."""
    _check_size(name, file.seek(0, io.SEEK_END), layout)
    file.seek(0)
    read = _worksheets if name.lower().endswith(".xlsx") else _delimited
    return [row for tab, lines in read(name, file, layout) for row in _rows(tab, lines, layout)]


def _check_size(name: str, size: int, layout: Layout) -> None:
    if size > layout.max_bytes:
        raise LabelError(f"{name} holds over {layout.max_bytes // 10**6} MB: divide it")


def _delimited(name: str, file: IO[bytes], layout: Layout) -> Tabs:
    # The first that fits. The library's own ranking takes `Moviprep™` in UTF-8 for Windows-1252.
    fitting = charset_normalizer.from_bytes(
        file.read(), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not fitting:
        raise LabelError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as CSV UTF-8 or XLSX"
        )
    decoded = min(fitting, key=lambda each: _ENCODINGS.index(each.encoding))
    text = io.StringIO(str(decoded), newline=None).read()
    for line in islice(io.StringIO(text), MAX_TITLE_ROWS):
        for delimiter in "\t;,|":
            if layout.heading(line.split(delimiter)):
                yield name, _lines(name, text, delimiter)
                return


def _lines(name: str, text: str, delimiter: str) -> list[Line]:
    lines: list[Line] = []
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines.extend(enumerate(reader, start=1))
    except csv.Error as problem:
        raise LabelError(f"{name}, row {len(lines) + 1}: check the quotes ({problem})") from None
    if not text.endswith("\n") and len(lines) > 1 and len(lines[-1][1]) < len(lines[-2][1]):
        raise LabelError(f"{name}, row {len(lines)}: the file ends in the middle of this row")
    return lines


def _worksheets(name: str, file: IO[bytes], layout: Layout) -> Tabs:
    cells_left = layout.max_bytes // _BYTES_PER_CELL
    try:
        with zipfile.ZipFile(file) as archive:
            _check_size(name, sum(member.file_size for member in archive.infolist()), layout)
            if _cells_in_ranges(archive) > cells_left:
                raise LabelError(f"{name} has too many merged or linked cells: save it as CSV")
        book = openpyxl.load_workbook(file, data_only=True)
    except _DAMAGED:
        raise LabelError(f"{name} is not a readable XLSX workbook") from None
    for tab in book.worksheets:
        # One stray cell in a far corner would make a grid of billions.
        cells_left -= tab.max_row * tab.max_column
        if cells_left < 0:
            raise LabelError(
                f"{name}, tab {tab.title} reaches as far as {tab.dimensions}: "
                "delete the rows, columns and tabs that are not in use"
            )
        grid = [[_cell_text(cell) for cell in row] for row in tab.iter_rows()]
        # A patient id merged down over several rows belongs to each of them.
        for merged in tab.merged_cells.ranges:
            for row in grid[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
        yield f"{name}, tab {tab.title}", enumerate(grid, start=1)


def _cells_in_ranges(archive: zipfile.ZipFile) -> int:
    """Openpyxl makes an object for each as it opens the workbook."""
    texts = (archive.read(part) for part in archive.infolist() if part.filename.endswith(".xml"))
    sizes = (CellRange(ref.decode()).size for text in texts for ref in _RANGE.findall(text))
    return sum(size["rows"] * size["columns"] for size in sizes)


def _cell_text(cell: Any) -> str:
    if isinstance(cell.value, int | float) and "%" in cell.number_format:
        return f"{cell.value * 100:g}%"
    return "" if cell.value is None else str(cell.value)


def _rows(name: str, lines: Iterable[Line], layout: Layout) -> Iterator[Row]:
    tidied = ((f"{name}, row {number}", [cell.strip() for cell in raw]) for number, raw in lines)
    for where, heading in tidied:
        if columns := layout.heading(heading):
            for column, count in Counter(filter(None, columns)).items():
                if count > 1:
                    raise LabelError(f"{where}: two columns mean {column}")
            break
    else:
        return
    width = max(place for place, column in enumerate(columns, start=1) if column)
    for where, cells in tidied:
        if any(cells) and cells != heading:
            # A note beside the table has an empty heading. A stray delimiter has none at all.
            if any(cells[width:]) and len(cells) > len(heading):
                raise LabelError(f"{where}: more cells than headings; is a decimal comma unquoted?")
            yield Row(where, {key: cell for key, cell in zip(columns, cells, strict=False) if key})
