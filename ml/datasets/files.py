"""Find the file that a row names."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.bundles.bundle import file_hash
from ml.datasets.sheets import Row
from ml.errors import LabelError

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, Image.DecompressionBombError):
        raise LabelError(f"{path} is not a readable picture") from None


def picture_size(path: Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with open_picture(path) as picture:
        return picture.size


def read_outline(path: Path) -> NDArray[np.bool_]:
    """True where an outline image marks content."""
    with open_picture(path) as picture:
        if picture.format == "JPEG":  # compression leaves faint ripples around every edge
            return np.asarray(picture.convert("L")) > 127
        if len(picture.getbands()) > 1:
            return np.asarray(np.asarray(picture.convert("RGB")).any(axis=2))
        return np.asarray(picture) > 0


def _refuse(problem: OSError) -> None:
    raise LabelError(f"{problem.filename}: {problem.strerror}")


def files_under(folder: Path, on_error: Callable[[OSError], None] = _refuse) -> list[Path]:
    """Sorted, through linked folders, without the hidden files that archives bring along."""
    found: list[Path] = []
    seen: set[Path] = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class FileFinder:
    """Looks under `images` if it is given, and beside the sheet."""

    def __init__(self, sheet: Path, images: Path | None) -> None:
        self._beside = sheet.parent.resolve()
        self._root = images.resolve() if images else self._beside
        self._found: dict[tuple[str | None, str | None], Path] = {}

    def of(self, row: Row) -> Path:
        key = (row.cells.get("file"), row.cells.get("sha256"))
        if key not in self._found:
            self._found[key] = self._find(row)
        return self._found[key]

    def named(self, text: str) -> Path:
        name = text.replace("\\", "/")
        for folder in (self._root, self._beside):
            if os.path.isfile(folder / name):  # noqa: PTH113 (Path.is_file raises on long names)
                return Path(os.path.normpath(folder / name))
        matches = self._by_name.get(folded(name), set())
        if len(matches) > 1:
            raise ValueError(f"{len(matches)} files under {self._root} have that name")
        if not matches:
            raise ValueError(f"no such file under {self._root} (see --images)")
        return next(iter(matches))

    def _find(self, row: Row) -> Path:
        path = row.get("file", self.named)
        if path is None:
            return row.require("sha256" if "sha256" in row.cells else "file", self._with_checksum)
        if (expected := row.get("sha256", str.lower)) and expected != file_hash(path):
            raise row.error(f"{path.name} does not have the sha256 given")
        return path

    def _with_checksum(self, text: str) -> Path:
        if not re.fullmatch("[0-9a-f]{64}", text.lower()):
            raise ValueError("expected 64 hexadecimal digits")
        if text.lower() not in self._by_checksum:
            raise ValueError(f"no picture under {self._root} has it (see --images)")
        return self._by_checksum[text.lower()]

    @cached_property
    def _by_name(self) -> dict[str, set[Path]]:
        index = defaultdict(set)
        for path in files_under(self._root):
            for name in (path.relative_to(self._root).as_posix(), path.name, path.stem):
                index[folded(name)].add(path)
        return index

    @cached_property
    def _by_checksum(self) -> dict[str, Path]:
        pictures = filter(is_picture, reversed(files_under(self._root)))
        return {file_hash(path): path for path in pictures}
