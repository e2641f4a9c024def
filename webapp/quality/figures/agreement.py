"""How the automatic scores compare with the signed ones."""

from contextlib import suppress
from typing import Any

import numpy as np
from django.db.models import Case, F, When

from ml.evaluation import tables
from ml.evaluation.tables import Array, Undefined
from ml.findings import Procedure, Segment, Value, Verdict
from webapp.quality.figures.proportion import Proportion
from webapp.quality.figures.scores import MISSING, SUMMED_PARTS, Part, of_procedure, score_of
from webapp.quality.gathering import Digits, Gathered, one_if
from webapp.quality.selection import Dimension, Group, Selection
from webapp.quality.subsets import CAPSULE, COMPARED

VERDICTS = list(Verdict)
AUTOMATIC = "automatic_"
BREAKDOWNS = (Dimension.MONTH, Dimension.DEVICE, Dimension.BUNDLE)


def _index(column: str) -> Case:
    return Case(*(When(**{column: each.value}, then=n) for n, each in enumerate(VERDICTS)))


_DIGITS = Digits(
    capsule=one_if(CAPSULE),
    **{side + "verdict": _index(side + "verdict") for side in ("", AUTOMATIC)},
    **{side + segment: F(side + segment) for side in ("", AUTOMATIC) for segment in Segment},
)


class Kappa(Value):
    """With quadratic weights."""

    value: float | None = None
    interval: tuple[float, float] | None = None  # 95%
    reason: str = ""  # why the value or the interval is missing


class PartAgreement(Value):
    part: Part
    n: int  # studies that have both scores
    confusion: list[list[int]]  # a row for each signed score, a column for each automatic one
    kappa: Kappa


class Bias(Value):
    """Bland and Altman's, of the automatic total less the signed one."""

    mean: float
    limits: tuple[float, float]  # of agreement, 95%


class Agreement(Group):
    n: int
    verdicts: list[list[int]]  # likewise, in the order adequate, inadequate, indeterminate
    missed: Proportion  # called adequate, among those signed as inadequate
    parts: list[PartAgreement]  # right, transverse, left, total
    bias: Bias | None


class AgreementFigures(Value):
    procedure: Procedure
    overall: Agreement
    groups: dict[Dimension, list[Agreement]]  # by month, device and bundle


def agreement_figures(selection: Selection) -> list[AgreementFigures]:
    found = Gathered(selection.studies().filter(COMPARED), _DIGITS.packed, BREAKDOWNS)
    figures = []
    for procedure in Procedure:
        if overall := _agreement({}, found.all(), procedure):
            groups = {
                by: list(filter(None, [_agreement(*group, procedure) for group in found.by(by)]))
                for by in BREAKDOWNS
            }
            figures.append(AgreementFigures(procedure=procedure, overall=overall, groups=groups))
    return figures


def _agreement(group: dict[str, Any], numbers: Array, procedure: Procedure) -> Agreement | None:
    columns = of_procedure(_DIGITS, numbers, procedure)
    if not len(columns["verdict"]):
        return None
    verdicts = tables.confusion(columns["verdict"], columns[AUTOMATIC + "verdict"], len(VERDICTS))
    inadequate = verdicts[VERDICTS.index(Verdict.INADEQUATE)]
    pairs = {part: _pairs(part, columns) for part in SUMMED_PARTS}
    bias = None
    with suppress(Undefined):
        signed, automatic = pairs[Part.TOTAL]
        mean, lower, upper = tables.bland_altman(automatic - signed)
        bias = Bias(mean=mean, limits=(lower, upper))
    return Agreement(
        **group,
        n=verdicts.sum(),
        verdicts=verdicts.tolist(),
        missed=Proportion.of(inadequate[VERDICTS.index(Verdict.ADEQUATE)], inadequate.sum()),
        parts=[_part(part, *both) for part, both in pairs.items()],
        bias=bias,
    )


def _pairs(part: Part, columns: dict[str, Array]) -> tuple[Array, Array]:
    signed, automatic = score_of(part, columns), score_of(part, columns, AUTOMATIC)
    both = np.minimum(signed, automatic) != MISSING
    return signed[both], automatic[both]


def _part(part: Part, signed: Array, automatic: Array) -> PartAgreement:
    table, value = tables.confusion(signed, automatic, part.size), None
    try:
        value = tables.table_kappa(table, "quadratic")
        kappa = Kappa(value=value, interval=tables.kappa_interval(table, "quadratic"))
    except Undefined as reason:
        kappa = Kappa(value=value, reason=str(reason))
    return PartAgreement(part=part, n=len(signed), confusion=table.tolist(), kappa=kappa)
