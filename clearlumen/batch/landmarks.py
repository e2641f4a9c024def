"""Landmarks for each recording, from a sheet."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from clearlumen.batch.discovery import TableEntry
from ml.datasets.files import folded
from ml.datasets.ratings import LANDMARK_COLUMNS, read_landmarks
from ml.datasets.sheets import read_sheet
from ml.errors import LabelError
from ml.scoring.segments import Landmarks

log = logging.getLogger(__name__)

_ANATOMICAL_NAMES = {
    "cecum": "right-start",
    "caecum": "right-start",
    "hepatic-flexure": "transverse-start",
    "splenic-flexure": "left-start",
}


def landmarks_by_path(path: Path, entries: Sequence[TableEntry]) -> dict[Path, Landmarks]:
    """By each entry's path. The sheet is read whole or not at all, before any analysis."""
    sheet = read_sheet(path)
    if not set(map(_column, sheet.columns)) & LANDMARK_COLUMNS:
        raise LabelError(
            f"{path}: expected a column landmarks or cecum, or right-start, transverse-start "
            "and left-start"
        )
    named, strangers = _by_name(entries), []
    found: dict[Path, Landmarks] = {}
    for row in sheet.rows:
        cells = {_column(name): text for name, text in row.cells.items()}
        if not (landmarks_s := read_landmarks(replace(row, cells=cells))):
            continue
        name = row.require("file", str).replace("\\", "/")
        keys = (os.path.realpath(path.parent / name), os.path.realpath(name), folded(name))
        matches = next((named[key] for key in keys if key in named), set())
        if len(matches) > 1:
            raise row.error(f"{len(matches)} recordings are called {name}: give its folder too")
        if not matches:
            strangers.append(name)
        elif found.setdefault(next(iter(matches)), landmarks_s) != landmarks_s:
            raise row.error(f"an earlier row gives {name} other landmarks")
    if strangers and not found:
        raise LabelError(f"{path} names none of these recordings; its first is {strangers[0]}")
    if strangers:
        log.warning("%s: not among these recordings: %s", path, ", ".join(strangers))
    return found


def _column(name: str) -> str:
    return _ANATOMICAL_NAMES.get(name.removesuffix("-s").removesuffix("-time"), name)


def _by_name(entries: Sequence[TableEntry]) -> dict[str, set[Path]]:
    """By the whole path, any end of it, the name without its suffix, and the study's UID."""
    named = defaultdict(set)
    for entry in entries:
        named[entry.study_uid].add(entry.path)
        for file in {entry.path, *entry.files}:
            ends = ("/".join(file.parts[start:]) for start in range(len(file.parts)))
            for name in (os.path.realpath(file), *map(folded, [*ends, file.stem])):
                named[name].add(entry.path)
    return named
