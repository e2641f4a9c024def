"""How the readers of a closed round agree with each other."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ml.evaluation import Estimate, GroupedSample, icc, quadratic_kappa
from ml.findings import ADEQUATE_SCORE
from webapp.labelling.models import Round, Score
from webapp.labelling.pseudonyms import Pseudonyms
from webapp.labelling.signed import set_aside

MISSING = -1


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    kappa: Estimate
    same_score: Estimate
    same_side: Estimate  # of the line between 1 and 2


@dataclass(frozen=True)
class Agreement:
    readers: list[str]  # those who gave a score
    icc: Estimate  # on the clips that all of them scored
    pairs: list[Pair]


def agreement_of(round_: Round) -> Agreement | None:
    """None unless two readers gave scores."""
    counted = round_.clips.exclude(result__study__in=set_aside())
    clips = list(counted.select_related("result__study").order_by("pk"))
    row_of = {clip.pk: row for row, clip in enumerate(clips)}
    columns: dict[str, np.ndarray] = {}
    scores = Score.objects.filter(clip__in=counted).exclude(value=None)
    for reader, clip, value in scores.values_list("reader__username", "clip", "value"):
        columns.setdefault(reader, np.full(len(clips), MISSING))[row_of[clip]] = value
    if len(readers := sorted(columns)) < 2:
        return None
    pseudonyms = Pseudonyms()
    sample = GroupedSample([pseudonyms.patient(clip.result.study) for clip in clips])

    def pair(first: str, second: str) -> Pair:
        both = (columns[first] != MISSING) & (columns[second] != MISSING)
        shared, a, b = sample.where(both), columns[first][both], columns[second][both]
        same_side = shared.share((a < ADEQUATE_SCORE) == (b < ADEQUATE_SCORE))
        kappa = shared.estimate(quadratic_kappa, a, b)
        return Pair(first, second, kappa, shared.share(a == b), same_side)

    everyone = np.all([column != MISSING for column in columns.values()], axis=0)
    overall = sample.where(everyone).estimate(icc, *(columns[name][everyone] for name in readers))
    return Agreement(readers, overall, [pair(*names) for names in combinations(readers, 2)])
