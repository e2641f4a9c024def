"""How scores are distributed. BBPS and CC-Clear are never pooled."""

from collections.abc import Iterator
from enum import StrEnum

import numpy as np
from django.db.models import F

from ml.evaluation import Array
from ml.findings import Procedure, Segment, Value
from webapp.quality.indicators import UNSIGNED
from webapp.quality.selection import Dimension, Group
from webapp.quality.study_table import MISSING, Small, StudyTable, one_if
from webapp.quality.subsets import SCORED


class Part(StrEnum):
    RIGHT = "right"
    TRANSVERSE = "transverse"
    LEFT = "left"
    TOTAL = "total"
    WHOLE = "whole"  # of a capsule's colon or recording, or of a colonoscopy without segments

    @property
    def size(self) -> int:
        """How many scores there are, from 0."""
        return 10 if self is Part.TOTAL else 4

    @property
    def label(self) -> str:
        return "Whole recording" if self is Part.WHOLE else self.capitalize()


SUMMED_PARTS = (Part.RIGHT, Part.TRANSVERSE, Part.LEFT, Part.TOTAL)
FACTS = {
    "scored": one_if(SCORED),
    "unsigned": one_if(UNSIGNED),
    **{name: Small(F(name)) for name in ("right", "transverse", "left", "whole")},
}


class Distribution(Value):
    part: Part
    counts: list[int]  # at each score, from 0
    n: int
    unsigned: int  # among the n
    unscored: int
    mean: float | None


class Scores(Group):
    n: int
    unsigned: int
    parts: list[Distribution]


class ScoreFigures(Value):
    procedure: Procedure
    overall: Scores
    groups: list[Scores]


def score_figures(study_table: StudyTable, by: Dimension) -> list[ScoreFigures]:
    return [
        ScoreFigures(
            procedure=procedure,
            overall=_rows(scored, procedure, None)[0],
            groups=_rows(scored, procedure, by),
        )
        for procedure, scored in each_procedure(study_table, study_table["scored"] == 1)
    ]


def each_procedure(study_table: StudyTable, among: Array) -> Iterator[tuple[Procedure, StudyTable]]:
    """Those that occur."""
    for procedure in Procedure:
        if studies := study_table.where(among & study_table.is_in(Dimension.PROCEDURE, procedure)):
            yield procedure, studies


def places_of(part: Part, study_table: StudyTable, prefix: str = "") -> Array:
    """Each study's place on an axis of `part.size + 1`: its score, or the last if it has none."""
    summed = [study_table[prefix + name] for name in (Segment if part is Part.TOTAL else [part])]
    return np.where(np.min(summed, axis=0) == MISSING, part.size, sum(summed))


def _rows(study_table: StudyTable, procedure: Procedure, by: Dimension | None) -> list[Scores]:
    has_whole = procedure is Procedure.CAPSULE or (study_table[Part.WHOLE] != MISSING).any()
    parts = list(Part if has_whole else SUMMED_PARTS)
    counted = [
        study_table.counts(
            by, (part.size + 1, 2), places_of(part, study_table), study_table["unsigned"]
        ).tolist()
        for part in parts
    ]
    return [
        Scores(
            **group,
            n=sum(map(sum, tables[0])),
            unsigned=sum(unsigned for _, unsigned in tables[0]),
            parts=list(map(_distribution, parts, tables)),
        )
        for group, *tables in zip(study_table.groups(by), *counted, strict=True)
    ]


def _distribution(part: Part, table: list[list[int]]) -> Distribution:
    *counts, unscored = map(sum, table)
    n = sum(counts)
    return Distribution(
        part=part,
        counts=counts,
        n=n,
        unsigned=sum(unsigned for _, unsigned in table[:-1]),
        unscored=unscored,
        mean=sum(score * count for score, count in enumerate(counts)) / n if n else None,
    )
