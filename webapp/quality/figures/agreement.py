"""How the automatic scores compare with the signed ones."""

from contextlib import suppress
from typing import Any

import numpy as np
from django.db.models import Case, F, When

from ml.evaluation import Array, Undefined, bland_altman, kappa_interval, table_kappa
from ml.findings import Procedure, Segment, Value, Verdict
from webapp.quality.figures import scores
from webapp.quality.figures.proportion import Proportion
from webapp.quality.figures.scores import SUMMED_PARTS, Part, each_procedure, places_of
from webapp.quality.selection import Dimension, Group
from webapp.quality.study_table import Small, StudyTable

VERDICTS = list(Verdict)
AUTOMATIC = "automatic_"
BREAKDOWNS = (Dimension.MONTH, Dimension.DEVICE, Dimension.BUNDLE)


def _index(column: str) -> Case:
    return Case(*(When(**{column: each.value}, then=n) for n, each in enumerate(VERDICTS)))


FACTS = {
    **scores.FACTS,
    **{name: Small(_index(name)) for name in ("verdict", AUTOMATIC + "verdict")},
    **{AUTOMATIC + part: Small(F(AUTOMATIC + part)) for part in (*Segment, Part.WHOLE)},
}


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
    whole: PartAgreement  # the one score, which a study without segments has too
    bias: Bias | None

    @property
    def all_parts(self) -> list[PartAgreement]:
        return [*self.parts, self.whole]


class AgreementFigures(Value):
    procedure: Procedure
    overall: Agreement
    groups: dict[Dimension, list[Agreement]]  # by month, device and bundle


def agreement_figures(study_table: StudyTable) -> list[AgreementFigures]:
    is_compared = (study_table["scored"] == 1) & (study_table["unsigned"] == 0)
    return [
        AgreementFigures(
            procedure=procedure,
            overall=_rows(compared, None)[0],
            groups={by: _rows(compared, by) for by in BREAKDOWNS},
        )
        for procedure, compared in each_procedure(study_table, is_compared)
    ]


def _rows(study_table: StudyTable, by: Dimension | None) -> list[Agreement]:
    def confusions(part: Part) -> Array:
        places = places_of(part, study_table), places_of(part, study_table, AUTOMATIC)
        return study_table.counts(by, (part.size + 1, part.size + 1), *places)[:, :-1, :-1]

    shape = len(VERDICTS), len(VERDICTS)
    verdicts = study_table.counts(
        by, shape, study_table["verdict"], study_table[AUTOMATIC + "verdict"]
    )
    return list(map(_agreement, study_table.groups(by), verdicts, *map(confusions, Part)))


def _agreement(group: dict[str, Any], verdicts: Array, *confusions: Array) -> Agreement:
    inadequate = verdicts[VERDICTS.index(Verdict.INADEQUATE)].tolist()
    of_part = dict(zip(Part, confusions, strict=True))
    return Agreement(
        **group,
        n=verdicts.sum(),
        verdicts=verdicts.tolist(),
        missed=Proportion.of(inadequate[VERDICTS.index(Verdict.ADEQUATE)], sum(inadequate)),
        parts=[_part(part, of_part[part]) for part in SUMMED_PARTS],
        whole=_part(Part.WHOLE, of_part[Part.WHOLE]),
        bias=_bias(of_part[Part.TOTAL]),
    )


def _bias(totals: Array) -> Bias | None:
    signed, automatic = totals.nonzero()
    with suppress(Undefined):
        found = bland_altman(np.repeat(automatic - signed, totals[totals > 0]))
        return Bias(mean=found.bias, limits=(found.lower, found.upper))
    return None


def _part(part: Part, table: Array) -> PartAgreement:
    value = None
    try:
        value = table_kappa(table, "quadratic")
        kappa = Kappa(value=value, interval=kappa_interval(table, "quadratic"))
    except Undefined as reason:
        kappa = Kappa(value=value, reason=str(reason))
    return PartAgreement(part=part, n=table.sum(), confusion=table.tolist(), kappa=kappa)
