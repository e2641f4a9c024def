"""What an evaluation found: the content of evaluation.json, the report and the model card."""

from typing import Annotated, Literal

from pydantic import Field

from ml.datasets.frame import LabelKind
from ml.findings import BundleIdentity, Procedure, Value


class Estimate(Value):
    value: float | None
    interval: tuple[float, float] | None = None  # 95%
    n: int
    groups: int  # patients or videos among the n
    count: int | None = None  # the numerator, where the value is a share of n
    method: str | None = None  # of the interval or the test
    reason: str | None = None  # why the value or the interval is missing


Measures = dict[str, Estimate]  # the keys are those of ml.evaluation.wording.MEASURES


class Confusion(Value):
    kind: Literal["confusion"] = "confusion"
    rows: list[str]  # the reference
    columns: list[str]
    counts: list[list[int]]


class CurveChart(Value):
    """A ROC curve, or the share found dirty at each predicted probability."""

    kind: Literal["roc", "calibration"]
    x: list[float]
    y: list[float]


class BlandAltman(Value):
    kind: Literal["bland-altman"] = "bland-altman"
    points: list[tuple[float, float, int]]  # mean, difference, and how many cases
    bias: float
    limits: tuple[float, float]


Chart = Annotated[Confusion | CurveChart | BlandAltman, Field(discriminator="kind")]


class MeasureSet(Value):
    name: str = ""
    measures: Measures
    per_class: dict[str, Measures] = {}
    charts: list[Chart] = []


class Section(Value):
    topic: str
    title: str
    procedure: Procedure
    label_kind: LabelKind
    note: str = ""
    overall: MeasureSet | None = None
    parts: list[MeasureSet] = []  # by source or by rater
    cases: list[str] = []  # those that a reader must know of, such as indeterminate studies


class RatedCase(Value):
    """Scores are by part: a segment, `total`, `score`, or `adequacy` (1 for adequate)."""

    name: str
    path: str
    disagreement: str  # in words; empty where there is none
    bundle: dict[str, int]
    consensus: dict[str, int]
    raters: dict[str, dict[str, int]]
    reason: str = ""  # why the bundle has no verdict


class Evaluation(Value):
    format: Literal[1] = 1
    bundle: BundleIdentity
    scope: str  # which cases these are, and whether training saw them
    sections: list[Section]
    cases: list[RatedCase] = []  # the rated ones, worst disagreement first
