"""Each rated case beside its raters, worst disagreement first."""

from collections.abc import Iterable, Sequence

from ml.datasets.ratings import SCORE, SEGMENTS, TOTAL, Scores
from ml.evaluation.consensus import ADEQUACY, with_adequacy
from ml.evaluation.predictions import Prediction
from ml.evaluation.raters import Panel
from ml.evaluation.results import RatedCase
from ml.sheets.writing import Cell, Table

PARTS = (ADEQUACY, *SEGMENTS, TOTAL, SCORE)
# Worst first: a dirty colon called clean can hide a cancer.
MISSED, OVERCALLED, UNDECIDED, OTHER_SCORE, NONE = DISAGREEMENTS = (
    "Inadequate, yet called adequate",
    "Adequate, yet called inadequate",
    "No verdict",
    "Scores differ",
    "",
)


def ranked_cases(predictions: Iterable[Prediction], panel: Panel) -> list[RatedCase]:
    def rank(case: RatedCase) -> tuple[int, int, str]:
        distance = _distance(case.bundle, case.consensus)
        return DISAGREEMENTS.index(case.disagreement), -distance, case.path

    return sorted((_case(each, panel) for each in predictions), key=rank)


def case_table(cases: Sequence[RatedCase]) -> Table:
    """A column for each scorer and part that any case has."""
    raters = sorted({name for case in cases for name in case.raters})
    scorers = ["bundle", "consensus", *raters]
    scores = [
        [case.bundle, case.consensus, *(case.raters.get(name, {}) for name in raters)]
        for case in cases
    ]
    parts = [part for part in PARTS if any(part in each for row in scores for each in row)]
    names = [
        f"{scorer} {part}".replace(ADEQUACY, "verdict") for part in parts for scorer in scorers
    ]
    rows: list[list[Cell]] = [
        [
            *(rank, case.name, case.disagreement),
            *(_cell(each, part) for part in parts for each in row),
            *(case.reason, case.path),
        ]
        for rank, (case, row) in enumerate(zip(cases, scores, strict=True), 1)
    ]
    return Table("Cases", ["rank", "case", "disagreement", *names, "reason", "path"], rows)


def scores_in_words(scores: Scores) -> str:
    """Such as `inadequate, 1 + 2 + 3 = 6`."""
    segments = " + ".join(str(scores.get(name, "?")) for name in SEGMENTS)
    figures = [segments] * any(name in scores for name in SEGMENTS)
    figures += [str(scores[part]) for part in (TOTAL, SCORE) if part in scores][:1]
    return ", ".join(map(str, filter(None, [_cell(scores, ADEQUACY), " = ".join(figures)])))


def _case(prediction: Prediction, panel: Panel) -> RatedCase:
    item, reference = prediction.item, panel.reference(prediction.item)
    return RatedCase(
        name=item.name,
        path=str(item.path),
        disagreement=_disagreement(prediction.scores, reference),
        bundle=prediction.scores,
        consensus=reference,
        raters={name: with_adequacy(scores) for name, scores in item.scores.items()},
        reason=prediction.reason,
    )


def _disagreement(ours: Scores, theirs: Scores) -> str:
    if ADEQUACY not in ours:
        return UNDECIDED
    if theirs.get(ADEQUACY, ours[ADEQUACY]) != ours[ADEQUACY]:
        return MISSED if ours[ADEQUACY] else OVERCALLED
    return OTHER_SCORE if _distance(ours, theirs) else NONE


def _distance(ours: Scores, theirs: Scores) -> int:
    """In points. Errors in two segments do not cancel, as they would in the total."""
    apart = {part: abs(ours[part] - theirs[part]) for part in ours.keys() & theirs.keys()}
    return max(
        sum(apart.get(name, 0) for name in SEGMENTS), apart.get(TOTAL, 0), apart.get(SCORE, 0)
    )


def _cell(scores: Scores, part: str) -> Cell:
    if part == ADEQUACY and part in scores:
        return "adequate" if scores[part] else "inadequate"
    return scores.get(part)
