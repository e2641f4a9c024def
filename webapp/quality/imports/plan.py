"""What a spreadsheet would change, row by row."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import IO

from pydantic import BaseModel, TypeAdapter

from dicom_node.objects.indication import indication_in
from ml.errors import InputError
from ml.findings import Indication
from ml.sheets import Layout, Row, is_blank, read_rows, slug, tidy
from webapp.quality.imports.accessions import Accessions, NoStudy
from webapp.quality.imports.spellings import Spellings
from webapp.quality.merging import in_batches
from webapp.quality.selection import NOT_RECORDED, known_names
from webapp.studies.models.spelling import merged_names

MAX_BYTES, MAX_ROWS, MAX_LENGTH = 30_000_000, 20_000, 200
FIELDS = ("regimen", "unit", "endoscopist", "indication")
_HEADINGS = {
    "accession": "accession accessionnumber accessionno accessionnr accessionnum accessionid accno",
    "regimen": "regimen regime prep preparation bowelprep bowelpreparation prepregimen "
    "preparationregimen bowelprepregimen bowelpreparationregimen",
    "unit": "unit endoscopyunit department",
    "endoscopist": "endoscopist endoscopistname colonoscopist performingphysician",
    "indication": "indication indications primaryindication reasonforprocedure",
}
_COLUMNS = {other: name for name, others in _HEADINGS.items() for other in others.split()}
_INDICATIONS = {slug(name): each for each in Indication for name in (each, each.label)}
_INDICATIONS[slug(NOT_RECORDED)] = Indication.UNKNOWN
_FORMULA_ERROR = re.compile(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)")


class Status(StrEnum):
    ERROR = "error"
    SKIPPED = "skipped"
    CHANGE = "change"
    UNCHANGED = "unchanged"


class Edit(BaseModel):
    study_id: int
    old: dict[str, str]
    new: dict[str, str]

    def steps(self) -> list[tuple[str, str, str]]:
        return [
            (field, self.old[field], value or NOT_RECORDED) for field, value in self.new.items()
        ]


class Line(BaseModel):
    where: str
    accession: str
    status: Status
    message: str = ""
    edits: list[Edit] = []
    study_ids: list[int] = []  # also those that it does not change
    spelling: str | None = None  # of the endoscopist, before any merge

    def remark(self, sentence: str) -> None:
        if sentence not in self.message:
            self.message = f"{self.message} {sentence}".strip()


LINES = TypeAdapter(list[Line])


def _heading(cells: Iterable[str]) -> list[str] | None:
    names = [_COLUMNS.get(name.replace("-", ""), name) for name in map(slug, cells)]
    return names if "accession" in names and set(names) & set(FIELDS) else None


def plan(name: str, file: IO[bytes], *, skip_unknown: bool) -> tuple[list[Line], list[str]]:
    """The lines, and the columns not read. Raises InputError if the whole file is unreadable."""
    rows = read_rows(name, file, Layout(_heading, MAX_BYTES))
    if not rows:
        raise InputError(
            f"{name} needs a heading row with Accession number and at least one of Regimen, Unit, "
            "Endoscopist and Indication, and rows below it."
        )
    if len(rows) > MAX_ROWS:
        raise InputError(f"{name} has {len(rows):,} rows: import up to {MAX_ROWS:,} at a time.")
    planner = _Planner(skip_unknown)
    lines = [planner.line(row, row.where.removeprefix(f"{name}, ")) for row in rows]
    _keep_differences(lines)
    return lines, sorted({column for row in rows for column in row.cells} - set(_HEADINGS))


def studies_of(lines: list[Line]) -> list[int]:
    return sorted({edit.study_id for line in lines for edit in line.edits})


def current_values(ids: list[int], lock: bool = False) -> dict[int, dict[str, str]]:
    batches = (batch.select_for_update() if lock else batch for batch in in_batches(ids))
    return {row.pop("id"): row for batch in batches for row in batch.values("id", *FIELDS)}


class _Planner:
    def __init__(self, skip_unknown: bool) -> None:
        self._unknown = Status.SKIPPED if skip_unknown else Status.ERROR
        self._accessions, self._merged = Accessions(), merged_names()
        self._spellings, known = Spellings(), known_names()
        self._spelt = {
            field: {tidy(name): name for name in sorted(known[field])}
            for field in ("regimen", "unit")
        }
        self._said: dict[tuple[int, str], tuple[str, str]] = {}  # the value, and where

    def line(self, row: Row, where: str) -> Line:
        accession = row.cells.get("accession", "")
        shown = "".join(filter(str.isprintable, accession[:MAX_LENGTH]))
        line = Line(where=where, accession=shown, status=Status.UNCHANGED)
        try:
            values = self._values(row)
            if is_blank(accession):
                if values:
                    raise ValueError("The accession number is missing.")
                line.status, line.message = Status.SKIPPED, "This row has nothing to import."
                return line
            if (spelling := values.get("endoscopist")) is not None:
                line.spelling = spelling
                values["endoscopist"] = self._merged.get(spelling, spelling)
            ids, line.message = self._accessions.find(accession)
            _read_indication(line, values)
            line.edits = [Edit(study_id=pk, old={}, new=self._new(pk, values, where)) for pk in ids]
            line.study_ids = ids
        except ValueError as problem:
            line.status = self._unknown if isinstance(problem, NoStudy) else Status.ERROR
            line.message = str(problem)
        return line

    def _values(self, row: Row) -> dict[str, str]:
        values = {}
        for field in FIELDS:
            text = " ".join(row.cells.get(field, "").split())
            if _FORMULA_ERROR.fullmatch(text):
                raise ValueError(f"The {field} is a formula's error, {text}.")
            if len(text) > MAX_LENGTH or re.search(r"[\x00-\x1f\x7f]", text):
                raise ValueError(
                    f"The {field} must be plain text of up to {MAX_LENGTH} characters."
                )
            if is_blank(text):
                continue
            if field == "indication":
                values[field] = text
            elif slug(text) == slug(NOT_RECORDED):
                values[field] = ""
            elif field == "endoscopist":
                values[field] = self._spellings.of(text)
            else:  # "north" must not become a unit beside "North"
                values[field] = self._spelt[field].setdefault(tidy(text), text)
        return values

    def _new(self, study_id: int, values: dict[str, str], where: str) -> dict[str, str]:
        """The values that no earlier row has given."""
        for field, value in values.items():
            earlier, place = self._said.setdefault((study_id, field), (value, where))
            if earlier != value:
                raise ValueError(f"Another {field} is given for this study in {place}.")
        return {
            key: value for key, value in values.items() if self._said[study_id, key][1] == where
        }


def _read_indication(line: Line, values: dict[str, str]) -> None:
    """Reporting systems export free text, so words that we cannot place are no error."""
    if (text := values.pop("indication", None)) is None:
        return
    indication = _INDICATIONS.get(slug(text))
    if indication is None and (indication := indication_in(text)) is Indication.UNKNOWN:
        line.remark("The indication is not understood, and stays as it is.")
    else:
        values["indication"] = indication.value


def signed_indications(ids: list[int]) -> dict[int, str]:
    """Those that a signed report names. Only an amendment changes them."""
    named = "report__advice_json__indication"
    rows = (row for batch in in_batches(ids) for row in batch.values_list("id", named))
    return {pk: name for pk, name in rows if name not in (None, Indication.UNKNOWN)}


def _keep_differences(lines: list[Line]) -> None:
    ids = studies_of(lines)
    current, signed = current_values(ids), signed_indications(ids)
    for line in lines:
        for edit in line.edits:
            now = current[edit.study_id]
            edit.new = {field: value for field, value in edit.new.items() if value != now[field]}
            if edit.study_id in signed and "indication" in edit.new:
                del edit.new["indication"]
                line.remark("The signed report names another indication: amend it to change that.")
            edit.old = {field: now[field] for field in edit.new}
        line.edits = [edit for edit in line.edits if edit.new]
        if line.edits:
            line.status = Status.CHANGE
