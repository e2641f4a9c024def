"""Sheets whose rows describe files: labels and ratings."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ml.errors import LabelError
from ml.sheets.reading import Layout, Row, read_rows, slug

log = logging.getLogger(__name__)

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_BYTES = 200_000_000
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
_SEGMENT_INITIALS = {"rc": "right", "tc": "transverse", "lc": "left"}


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
        with path.open("rb") as file:
            rows = read_rows(str(path), file, Layout(_heading, MAX_BYTES))
    except OSError as problem:
        raise LabelError(f"{path}: {problem.strerror}") from None
    if not rows:
        raise LabelError(f"{path}: expected a heading row with a file or sha256 column, then rows")
    return Sheet(path, list(dict.fromkeys(name for row in rows for name in row.cells)), rows)


def _heading(cells: Iterable[str]) -> list[str] | None:
    names = _with_segments_spelt_out([ALIASES.get(name, name) for name in map(slug, cells)])
    if not KEY_COLUMNS & set(names) and "video" in names:
        names[names.index("video")] = "file"
    return names if KEY_COLUMNS & set(names) and sum(map(bool, names)) > 1 else None


def _with_segments_spelt_out(names: list[str]) -> list[str]:
    """`Anna RC, TC, LC` are all Anna's. Without the other two, `LC` may be a rater's initials."""
    split = [name.split("-") for name in names]
    if _SEGMENT_INITIALS.keys() <= {word for words in split for word in words}:
        split = [[_SEGMENT_INITIALS.get(word, word) for word in words] for words in split]
    segments = _SEGMENT_INITIALS.values()
    rater: list[str] = []
    for words in split:
        if "right" in words and "start" not in words:
            rater = [word for word in words if word != "right"]
        elif len(words) == 1 and words[0] in (*segments, "total"):
            words[:0] = rater
        else:
            rater = []
    return list(map("-".join, split))
