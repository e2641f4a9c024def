"""How scores are distributed. BBPS and CC-Clear are never pooled."""

from enum import StrEnum
from typing import Any

import numpy as np
from django.db.models import F

from ml.evaluation.tables import Array
from ml.findings import Procedure, Segment, Value
from webapp.quality.gathering import NULL, Digits, Gathered, one_if
from webapp.quality.selection import Group, Selection
from webapp.quality.subsets import CAPSULE, SCORED, UNSIGNED

MISSING = -1


class Part(StrEnum):
    RIGHT = "right"
    TRANSVERSE = "transverse"
    LEFT = "left"
    TOTAL = "total"
    WHOLE = "whole"  # of a capsule recording

    @property
    def size(self) -> int:
        """How many scores there are, from 0."""
        return 10 if self is Part.TOTAL else 4

    @property
    def label(self) -> str:
        return "Whole recording" if self is Part.WHOLE else self.capitalize()


SUMMED_PARTS = (Part.RIGHT, Part.TRANSVERSE, Part.LEFT, Part.TOTAL)
_DIGITS = Digits(
    capsule=one_if(CAPSULE),
    unsigned=one_if(UNSIGNED),
    **{name: F(name) for name in ("right", "transverse", "left", "whole")},
)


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


def score_figures(selection: Selection) -> list[ScoreFigures]:
    found = Gathered(selection.studies().filter(SCORED), _DIGITS.packed, [selection.by])
    figures = []
    for procedure in Procedure:
        if overall := _scores({}, found.all(), procedure):
            groups = [_scores(*group, procedure) for group in found.by(selection.by)]
            groups_seen = list(filter(None, groups))
            figures.append(ScoreFigures(procedure=procedure, overall=overall, groups=groups_seen))
    return figures


def of_procedure(digits: Digits, numbers: Array, procedure: Procedure) -> dict[str, Array]:
    is_wanted = digits.digit("capsule", numbers) == (procedure is Procedure.CAPSULE)
    return digits.unpack(numbers[is_wanted])


def score_of(part: Part, columns: dict[str, Array], prefix: str = "") -> Array:
    """`MISSING` where there is none."""
    summed = [columns[prefix + name] for name in (Segment if part is Part.TOTAL else [part])]
    return np.where(np.max(summed, axis=0) == NULL, MISSING, sum(summed))


def _scores(group: dict[str, Any], numbers: Array, procedure: Procedure) -> Scores | None:
    columns = of_procedure(_DIGITS, numbers, procedure)
    if not len(unsigned := columns["unsigned"]):
        return None
    parts = Part if procedure is Procedure.CAPSULE else SUMMED_PARTS
    distributions = [_distribution(part, score_of(part, columns), unsigned) for part in parts]
    return Scores(**group, n=len(unsigned), unsigned=unsigned.sum(), parts=distributions)


def _distribution(part: Part, values: Array, unsigned: Array) -> Distribution:
    known = values[values != MISSING]
    return Distribution(
        part=part,
        counts=np.bincount(known, minlength=part.size).tolist(),
        n=len(known),
        unsigned=unsigned[values != MISSING].sum(),
        unscored=len(values) - len(known),
        mean=known.mean() if len(known) else None,
    )
