"""Raters' scores of images, videos and capsule clips, from a sheet."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path

from ml.bundles.seen import KEY_COLUMN, study_key
from ml.datasets import cells
from ml.datasets.files import FileFinder, is_picture
from ml.datasets.frame import LabelKind, Split
from ml.datasets.label_sheet import LABEL_COLUMNS, ORIGIN_COLUMNS, group_of, source_of
from ml.datasets.sheets import KEY_COLUMNS, Row, Sheet, read_sheet
from ml.errors import InputError, LabelError
from ml.findings import Procedure, Segment
from ml.scoring.segments import Landmarks, check_landmarks

log = logging.getLogger(__name__)

SCORE, TOTAL = "score", "total"  # of a whole image or clip, and of three segments
SEGMENTS = tuple(segment.value for segment in Segment)
Scores = dict[str, int]  # by SCORE, TOTAL or segment

_STARTS = [f"{segment}-start" for segment in SEGMENTS]
LANDMARK_COLUMNS = {*_STARTS, "landmarks"}
_FIXED = {*KEY_COLUMNS, *ORIGIN_COLUMNS, *LANDMARK_COLUMNS, "clip", "rater", "label-kind"}
_SCALE_WORDS = {"bbps", "cc", "clear", "ccclear", "score", "colon", "segment"}
_NOT_RATERS = {"id", "no", "nr", "row", "index", "age", "sex", "consensus", "mean", "median"}
_ONLY_RATER = "the rater"


@dataclass(frozen=True)
class Rated:
    path: Path
    procedure: Procedure
    group: str
    source: str
    split: Split | None = None
    kind: LabelKind = "expert"
    clip: int | None = None  # the nth 10 minutes of a capsule recording, from 1
    landmarks_s: Landmarks | None = None
    scores: dict[str, Scores] = field(default_factory=dict, compare=False)  # by rater
    study_key: str | None = None  # see ml.bundles.seen

    @property
    def name(self) -> str:
        return self.path.name + (f", clip {self.clip}" if self.clip else "")


def rater_name(text: str) -> str:
    return cells.slug(text).replace("-", " ")


def is_rater_sheet(sheet: Sheet) -> bool:
    """As opposed to a label sheet, which gives one set of labels for each picture."""
    columns = set(sheet.columns)
    files = (Path(row.cells.get("file", "")) for row in sheet.rows)
    return (
        "rater" in columns
        or not columns & {*LABEL_COLUMNS, "class"}
        or any(path.suffix.lower() in (".mp4", ".avi", ".mov", ".mkv", ".dcm") for path in files)
    )


def read_ratings(
    path: Path, procedure: Procedure | None = None, images: Path | None = None
) -> list[Rated]:
    """Read a column for each rater, or a `rater` column and a row for each, whole or not at all."""
    sheet = read_sheet(path)
    columns = _score_columns(sheet)
    procedure = procedure or _implied_procedure(sheet, {part for _, part in columns.values()})
    finder = FileFinder(path, images)
    items: dict[tuple[Path, int | None], Rated] = {}
    for row in sheet.rows:
        read = _item(row, source_of(row, sheet), procedure, finder)
        item = items.setdefault((read.path, read.clip), read)
        if item != read:
            raise row.error(f"an earlier row gives {item.path.name} another patient or landmarks")
        for rater, scores in _scores(row, columns, item).items():
            if item.scores.setdefault(rater, scores) != scores:
                raise row.error(f"an earlier row has other scores by {rater} for {item.path.name}")
    if unscored := sum(not item.scores for item in items.values()):
        log.warning("%s: %d files have no score and are left out", path, unscored)
    return [item for item in items.values() if item.scores]


def read_for_fitting(path: Path, procedure: Procedure, images: Path | None) -> list[Rated]:
    """Without an export's test patients, who stay good for comparing bundles."""
    rated = read_ratings(path, procedure, images)
    return [item for item in rated if not (item.study_key and item.split == "test")]


def _score_columns(sheet: Sheet) -> dict[str, tuple[str, str]]:
    """The rater and the part that each score column holds, such as `anna-right`."""
    found: dict[str, tuple[str, str]] = {}
    for column in sheet.columns:
        words = column.split("-")
        part = next((word for word in words if word in (*SEGMENTS, TOTAL)), SCORE)
        rater = " ".join(word for word in words if word not in {part, *_SCALE_WORDS})
        if column in _FIXED or (rater and (rater in _NOT_RATERS or "rater" in sheet.columns)):
            continue
        filled = [row.cells[column] for row in sheet.rows if row.get(column, str)]
        digits = sum(bool(re.fullmatch(r"'?\d([.,]\d+)?", text)) for text in filled)
        # One slip of the keyboard must be reported, not turn a rater into a column of notes.
        is_named = rater != " ".join(words) or re.match("rater|reader|dr ", rater)
        if filled and (is_named or 2 * digits >= len(filled)):
            if (rater, part) in found.values():
                raise LabelError(f"{sheet.path}: two columns mean {column}")
            found[column] = rater, part
    if not found:
        raise LabelError(f"{sheet.path}: no column holds scores")
    sheet.warn_of_unused({*_FIXED, *found})
    return found


def _implied_procedure(sheet: Sheet, parts: set[str]) -> Procedure | None:
    headings = " ".join(sheet.columns)
    if "clip" in sheet.columns or re.search("cc-?clear", headings):
        return Procedure.CAPSULE
    return Procedure.COLONOSCOPY if "bbps" in headings or parts != {SCORE} else None


def _item(row: Row, source: str, procedure: Procedure | None, finder: FileFinder) -> Rated:
    path = finder.of(row)
    procedure = row.get("procedure", cells.procedure) or procedure
    if procedure is None:
        raise row.error("colonoscopy or capsule? Add a procedure column, or pass --procedure")
    clip = row.get("clip", cells.whole)
    if clip is not None and (clip == 0 or procedure is not Procedure.CAPSULE or is_picture(path)):
        raise row.error("clip counts the 10-minute parts of a capsule recording, from 1")
    return Rated(
        path,
        procedure,
        group=group_of(row) or str(path),
        source=source,
        split=row.get("split", cells.split),
        kind=row.get("label-kind", cells.label_kind) or "expert",
        clip=clip,
        landmarks_s=read_landmarks(row),
        study_key=row.get(KEY_COLUMN, study_key),
    )


def read_landmarks(row: Row) -> Landmarks | None:
    times = row.get("landmarks", _times)
    if times is None and any(row.get(name, str) for name in _STARTS):
        has_flexure = any(row.get(name, str) for name in _STARTS[1:])
        times = [row.require(name, cells.seconds) for name in _STARTS[: None if has_flexure else 1]]
    if times is None:
        return None
    try:
        check_landmarks(tuple(times))
    except InputError as problem:
        raise row.error(str(problem)) from None
    return tuple(times)


def _times(text: str) -> list[float]:
    parts = re.split("[;|]", text) if re.search("[;|]", text) else text.split(",")
    return [cells.seconds(part.strip()) for part in parts]


def _scores(row: Row, columns: dict[str, tuple[str, str]], item: Rated) -> dict[str, Scores]:
    by_rater: dict[str, Scores] = {}
    for column, (rater, part) in columns.items():
        value = row.get(column, cells.whole if part == TOTAL else cells.score)
        if value is None:
            continue
        if part != SCORE and (is_picture(item.path) or item.clip):
            raise row.error(f"an image or clip has one score, not {column}")
        if "rater" in row.cells:
            rater = row.require("rater", rater_name)
        by_rater.setdefault(rater or _ONLY_RATER, {})[part] = value
    for scores in by_rater.values():
        if (
            SCORE in scores
            and item.procedure is Procedure.COLONOSCOPY
            and not is_picture(item.path)
        ):
            raise row.error("a colonoscopy video needs right, transverse and left, or total")
        _check_total(row, scores)
    return by_rater


def _check_total(row: Row, scores: Scores) -> None:
    segments = [scores[name] for name in SEGMENTS if name in scores]
    lowest, highest = sum(segments), sum(segments) + 3 * (len(SEGMENTS) - len(segments))
    if not lowest <= scores.get(TOTAL, lowest) <= highest:
        raise row.error(f"the total of {scores[TOTAL]} is not the sum of three segment scores")
    if lowest == highest:
        scores[TOTAL] = lowest
