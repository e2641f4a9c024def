"""Frames from a label sheet, and their patches from a second one."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ml.anatomy import Site
from ml.bundles.seen import KEY_COLUMN, study_key
from ml.datasets import cells
from ml.datasets.files import FileFinder, is_picture, picture_size
from ml.datasets.frame import LabelledFrame, Patch
from ml.datasets.sheets import Row, Sheet
from ml.errors import LabelError
from ml.findings import Procedure

GROUP_COLUMNS = ("patient", "group", "video")
ORIGIN_COLUMNS = {*GROUP_COLUMNS, "procedure", "source", "split", KEY_COLUMN}
LABEL_COLUMNS = {
    "bbps",
    "usable",
    "site",
    "region",
    "hidden-percent",
    "mask",
    "enhanced",
    "therapy",
}
KIND_COLUMNS = {"label-kind", "bbps-kind", "content-kind", "anatomy-kind"}
BOX_COLUMNS = ("left", "top", "right", "bottom")
_SCORE_COLUMNS = ("bbps", "score", "class")


def group_of(row: Row) -> str | None:
    return next(filter(None, (row.get(name, cells.identifier) for name in GROUP_COLUMNS)), None)


def source_of(row: Row, sheet: Sheet) -> str:
    path = sheet.path.resolve()
    return row.get("source", str) or (path.parent.name if path.stem == "frames" else path.stem)


def read_label_sheet(
    sheet: Sheet, patches: Sheet | None, procedure: Procedure | None, images: Path | None
) -> list[LabelledFrame]:
    score_column = next((name for name in _SCORE_COLUMNS if name in sheet.columns), "bbps")
    if patches is None and not {*LABEL_COLUMNS, score_column} & set(sheet.columns):
        expected = ", ".join(sorted(LABEL_COLUMNS))
        raise LabelError(f"{sheet.path} has no label column: expected one of {expected}")
    sheet.warn_of_unused({*ORIGIN_COLUMNS, *LABEL_COLUMNS, *KIND_COLUMNS, score_column})
    if {"bbps", "site", "region", "enhanced", "therapy"} & set(sheet.columns):
        procedure = procedure or Procedure.COLONOSCOPY

    finder = FileFinder(sheet.path, images)
    frames: dict[tuple[Path, str], tuple[LabelledFrame, Row]] = {}
    for row in sheet.rows:
        frame = _frame(row, source_of(row, sheet), score_column, procedure, finder)
        first, first_row = frames.setdefault((frame.path, frame.bbps_kind), (frame, row))
        if first != frame:
            raise row.error(f"{frame.path.name} has other labels in {first_row.where}")
    found = _patches(patches, finder, {path for path, _ in frames}) if patches else {}
    return [replace(frame, patches=found.pop(frame.path, ())) for frame, _ in frames.values()]


def _frame(
    row: Row, source: str, score_column: str, procedure: Procedure | None, finder: FileFinder
) -> LabelledFrame:
    path = finder.of(row)
    if not is_picture(path):
        raise row.error(f"{path.name} is not a picture")
    procedure = row.get("procedure", cells.procedure) or procedure
    if procedure is None:
        raise row.error("colonoscopy or capsule? Add a procedure column, or pass --procedure")
    kind = row.get("label-kind", cells.label_kind) or "expert"
    group = group_of(row)
    frame = LabelledFrame(
        path=path,
        procedure=procedure,
        group=group or str(path),
        group_known=group is not None,
        source=source,
        study_key=row.get(KEY_COLUMN, study_key),
        split=row.get("split", cells.split),
        bbps=row.get(score_column, cells.score_range),
        bbps_kind=row.get("bbps-kind", cells.label_kind) or kind,
        usable=row.get("usable", cells.flag),
        enhanced=row.get("enhanced", cells.flag),
        therapy=row.get("therapy", cells.flag),
        site=row.get("site", cells.site),
        regions=row.get("region", cells.regions),
        anatomy_kind=row.get("anatomy-kind", cells.label_kind),
        hidden_share=row.get("hidden-percent", cells.percent),
        mask=row.get("mask", finder.named),
        content_kind=row.get("content-kind", cells.label_kind) or kind,
    )
    if frame.bbps and procedure is Procedure.CAPSULE:
        raise row.error("a capsule frame has no BBPS: give hidden_percent, a mask or patches")
    if frame.regions and frame.site not in (None, Site.LOWER_GI):
        raise row.error(f"a region of the colon cannot have the site {frame.site}")
    try:
        size = picture_size(path)
        if frame.mask and picture_size(frame.mask) != size:
            raise LabelError(f"the mask is not {size[0]} x {size[1]}, as its picture is")
    except LabelError as problem:
        raise row.error(str(problem)) from None
    return frame


def _patches(
    sheet: Sheet, finder: FileFinder, pictures: set[Path]
) -> dict[Path, tuple[Patch, ...]]:
    sheet.warn_of_unused({*BOX_COLUMNS, "class", "label-kind"})
    sizes = {path: picture_size(path) for path in pictures}
    found: dict[Path, dict[tuple[object, ...], Patch]] = defaultdict(dict)
    for row in sheet.rows:
        path = finder.of(row)
        if path not in sizes:
            raise row.error(f"{path.name} has no row in the frames sheet")
        left, top, right, bottom = (row.require(name, cells.whole) for name in BOX_COLUMNS)
        width, height = sizes[path]
        if not (left < right <= width and top < bottom <= height):
            raise row.error(f"the box is empty or leaves its picture of {width} x {height}")
        patch = Patch(
            (left, top, right, bottom),
            row.require("class", cells.patch_class),
            row.get("label-kind", cells.label_kind),
        )
        if found[path].setdefault((patch.box, patch.kind), patch) != patch:
            raise row.error("an earlier row gives this box another class")
    return {path: tuple(boxes.values()) for path, boxes in found.items()}
