"""The table of a run: a row for each recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from clearlumen.api.result import Result
from clearlumen.batch.discovery import TableEntry
from clearlumen.wording import gap_in_words
from ml.errors import InputError, LabelError
from ml.findings import Segment
from ml.sheets.reading import Layout, read_rows
from ml.sheets.writing import Cell, Table, write_table

# The number comes first since a CSV's byte order mark, which Excel needs, sticks to that heading.
COLUMNS = [
    *("number", "path", "verdict", "error", "procedure", "total", *Segment, "score", "visibility"),
    *("borderline", "reasons", "gaps", "cecum", "withdrawal_s", "inspection_s", "duration_s"),
    *(f"{name}_{part}" for name in Segment for part in ("lowest", "highest", "start_s", "end_s")),
    *("clips", "frames_analysed", "frames_usable", "study_uid", "files", "bundle", "out"),
]
SUFFIXES = (".csv", ".xlsx")
MAX_BYTES = 200_000_000


@dataclass(frozen=True)
class TableRow:
    entry: TableEntry
    cells: dict[str, Cell]

    @property
    def error(self) -> str:
        return str(self.cells.get("error", ""))

    @classmethod
    def failed(cls, entry: TableEntry, cause: str) -> "TableRow":
        return cls(entry, {"error": " ".join(cause.splitlines())})

    @classmethod
    def scored(cls, entry: TableEntry, result: Result, out: Path | None) -> "TableRow":
        fields = result.model_dump(mode="json")
        for name, each in (result.segments or {}).items():
            fields[f"{name}_lowest"], fields[f"{name}_highest"] = each.range or (None, None)
            fields[f"{name}_start_s"], fields[f"{name}_end_s"] = each.start_s, each.end_s
            fields[name] = each.score
        fields |= {
            "reasons": " ".join(result.reasons),
            "gaps": " ".join(map(gap_in_words, result.gaps)),
            "clips": " ".join(
                "?" if each is None else str(each) for each in fields.get("clips", ())
            ),
            "bundle": f"{result.bundle.name} {result.bundle.version}",
            "out": str(out) if out and not result.skip_reason else None,
        }
        return cls(entry, {name: _rounded(fields[name]) for name in COLUMNS if name in fields})


def check_may_write(path: Path) -> None:
    """Only an earlier table is replaced: a slip must not cost anyone their ratings."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("The table's name must end in .csv or .xlsx.")
    if not path.exists() or not path.stat().st_size:
        return
    try:
        with path.open("rb") as file:
            rows = read_rows(str(path), file, Layout(_our_heading, MAX_BYTES))
    except LabelError:
        rows = []
    if not rows:
        raise InputError(
            f"{path} is not a table of scores, and would be lost. Choose another name."
        )


def write_rows(path: Path, rows: Iterable[TableRow]) -> None:
    def line(number: int, row: TableRow) -> list[Cell]:
        entry = row.entry
        known: dict[str, Cell] = {
            "number": number,
            "path": str(entry.path),
            "study_uid": entry.study_uid,
        }
        cells = row.cells | known | {"files": len(entry.files) or 1}
        return [None if (cell := cells.get(name)) == "" else cell for name in COLUMNS]

    ordered = sorted(rows, key=lambda row: row.entry.path)
    lines = (line(number, row) for number, row in enumerate(ordered, 1))
    write_table(path, Table("Scores", list(map(str, COLUMNS)), lines))


def _our_heading(cells: Iterable[str]) -> list[str] | None:
    """Not one to which someone has added a column."""
    names = [cell.strip() for cell in cells]
    return names if {"path", "verdict", "error"} <= set(names) <= set(COLUMNS) else None


def _rounded(cell: Cell) -> Cell:
    return round(cell, 3) if isinstance(cell, float) else cell
