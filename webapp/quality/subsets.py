"""What became of a study, and the sets that figures count. A figure and its list share these."""

from enum import StrEnum

from django.db.models import Case, Q, When
from django.db.models.lookups import In

from ml.findings import ADEQUATE_SCORE, Procedure, Segment, Verdict
from webapp.studies.models import State


class Outcome(StrEnum):
    """Every study has exactly one."""

    ADEQUATE = "adequate"
    INADEQUATE = "inadequate"
    UNCONFIRMED = "unconfirmed"
    INDETERMINATE = "indeterminate"
    UNLOCATED = "unlocated"
    SIGMOIDOSCOPY = "sigmoidoscopy"
    EXCLUDED = "excluded"
    SKIPPED = "skipped"
    FAILED = "failed"
    PENDING = "pending"

    @property
    def is_rated(self) -> bool:
        return self in RATED

    @property
    def label(self) -> str:
        return _OUTCOME_LABELS.get(self, self.capitalize())


_OUTCOME_LABELS = {
    Outcome.UNCONFIRMED: "Clean, cecum unconfirmed",
    Outcome.UNLOCATED: "Colon not located",
    Outcome.PENDING: "Not yet analysed",
}
OUTCOMES = list(Outcome)

HAS_RESULT = ~Q(verdict="")
SIGNED = Q(signed_at__isnull=False)
UNSIGNED = HAS_RESULT & ~SIGNED
SCORED = HAS_RESULT & Q(excluded=False, sigmoidoscopy=False)
COMPARED = SCORED & SIGNED
COLONOSCOPY = Q(procedure=Procedure.COLONOSCOPY.value)
CAPSULE = Q(procedure=Procedure.CAPSULE.value)
# Version 0.2 named segments without a cecum. Now there is one score of all that was seen.
_CLEAN = Q(**{f"{segment}__gte": ADEQUATE_SCORE for segment in Segment}) | Q(
    whole__gte=ADEQUATE_SCORE
)

# The first that fits. A failed delivery does not undo a verdict.
_RULES = {
    Outcome.EXCLUDED: Q(excluded=True),
    Outcome.SIGMOIDOSCOPY: Q(sigmoidoscopy=True),
    Outcome.UNLOCATED: CAPSULE & Q(located=False),
    Outcome.ADEQUATE: Q(verdict=Verdict.ADEQUATE.value),
    Outcome.INADEQUATE: Q(verdict=Verdict.INADEQUATE.value),
    Outcome.UNCONFIRMED: UNSIGNED & _CLEAN & Q(located=False),
    Outcome.INDETERMINATE: HAS_RESULT,
    Outcome.SKIPPED: Q(state=State.SKIPPED),
    Outcome.FAILED: Q(state=State.FAILED),
}
OUTCOME_INDEX = Case(
    *(When(rule, then=OUTCOMES.index(outcome)) for outcome, rule in _RULES.items()),
    default=OUTCOMES.index(Outcome.PENDING),
)
RATED = (Outcome.ADEQUATE, Outcome.INADEQUATE)
UNDECIDED = (Outcome.UNCONFIRMED, Outcome.INDETERMINATE)


def _any_of(*outcomes: Outcome) -> Q:
    return Q(In(OUTCOME_INDEX, [OUTCOMES.index(each) for each in outcomes]))


_OPEN = _any_of(*UNDECIDED) & ~SIGNED
SUBSETS: dict[str, tuple[str, Q]] = {
    **{outcome.value: (outcome.label.lower(), _any_of(outcome)) for outcome in Outcome},
    "rated": ("in the rate", _any_of(*RATED)),
    "open": ("undecided until reviewed", _OPEN),
    "left-out": ("left out of the rate", ~_any_of(*RATED) & ~_OPEN),
    "scored": ("with a result, neither excluded nor a sigmoidoscopy", SCORED),
    "compared": ("signed, neither excluded nor a sigmoidoscopy", COMPARED),
    "unsigned": ("unsigned", UNSIGNED),
    "colonoscopy": ("colonoscopy", COLONOSCOPY),
    "capsule": ("capsule", CAPSULE),
}
