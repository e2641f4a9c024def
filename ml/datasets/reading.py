"""Labelled frames from whatever the user points at."""

from collections.abc import Iterable
from pathlib import Path

from ml.datasets.folders import read_folder
from ml.datasets.frame import LabelledFrame
from ml.datasets.label_sheet import read_label_sheet
from ml.datasets.lookalikes import group_lookalikes
from ml.datasets.sheets import SHEET_SUFFIXES, read_sheet
from ml.errors import LabelError
from ml.findings import Procedure


def read_frames(
    source: Path, procedure: Procedure | None = None, images: Path | None = None
) -> list[LabelledFrame]:
    """Read a label sheet, a labelled folder or a public data set, whole or not at all.

    `procedure` serves where the source does not say; `images` is where a sheet's pictures lie.
    """
    return read_sources([source], procedure, images)


def read_sources(
    sources: Iterable[Path], procedure: Procedure | None = None, images: Path | None = None
) -> list[LabelledFrame]:
    """As `read_frames`, with look-alikes grouped across sources: HyperKvasir repeats Nerthus."""
    frames = [frame for source in sources for frame in _read(source, procedure, images)]
    return group_lookalikes(list(dict.fromkeys(frames)))


def _read(source: Path, procedure: Procedure | None, images: Path | None) -> list[LabelledFrame]:
    if not source.exists():
        raise LabelError(f"{source}: no such file or folder")
    if source.is_dir():
        sheet = _sheet_in(source, "frames")
        if sheet:
            return _read(sheet, procedure, images)
        if patches := _sheet_in(source, "patches"):
            raise LabelError(f"{patches} needs a frames.csv beside it")
        return read_folder(source.resolve(), procedure)
    if source.suffix.lower() not in SHEET_SUFFIXES:
        raise LabelError(f"{source}: expected a folder, or a sheet saved as CSV, TSV or XLSX")
    patches = _sheet_in(source.parent, "patches") if source.stem.lower() == "frames" else None
    return read_label_sheet(
        read_sheet(source), read_sheet(patches) if patches else None, procedure, images
    )


def _sheet_in(folder: Path, stem: str) -> Path | None:
    names = {stem + suffix for suffix in SHEET_SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise LabelError(f"{folder} holds both {found[0].name} and {found[1].name}: keep one")
    return found[0] if found else None
