"""The rates that a unit is judged by. Under each, every study has exactly one outcome."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from django.db.models import Case, F, Q, When
from django.db.models.lookups import In

from ml.findings import ADEQUATE_SCORE, Procedure, Segment, Verdict
from webapp.recalls.models import Status, Today
from webapp.studies.models import State

HAS_RESULT = ~Q(verdict="")
SIGNED = Q(signed_at__isnull=False)
UNSIGNED = HAS_RESULT & ~SIGNED
COLONOSCOPY = Q(procedure=Procedure.COLONOSCOPY.value)
CAPSULE = Q(procedure=Procedure.CAPSULE.value)
# Version 0.2 named segments without a cecum. Now there is one score of all that was seen.
_CLEAN = Q(**{f"{segment}__gte": ADEQUATE_SCORE for segment in Segment}) | Q(
    whole__gte=ADEQUATE_SCORE
)


class Indicator(StrEnum):
    PREPARATION = "preparation"
    INTUBATION = "intubation"
    REPEATS = "repeats"

    @property
    def rules(self) -> "Rules":
        return _RULES[self]


class Outcome(StrEnum):
    # Of the preparation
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
    # Of the intubation
    REACHED = "cecum-reached"
    NOT_REACHED = "cecum-not-reached"
    NOT_RECOGNISED = "cecum-not-recognised"
    NOT_STATED = "cecum-not-stated"
    OTHER_PROCEDURE = "other-procedure"
    NO_RESULT = "no-result"
    # Of a recall
    IN_TIME = "repeated-in-time"
    LATE = "repeated-late"
    OVERDUE = "overdue"
    NOT_YET_DUE = "not-yet-due"
    DECLINED = "declined"

    @property
    def label(self) -> str:
        return _LABELS.get(self, self.replace("-", " ").capitalize())


_LABELS = {
    Outcome.UNCONFIRMED: "Clean, cecum unconfirmed",
    Outcome.UNLOCATED: "Colon not located",
    Outcome.PENDING: "Not yet analysed",
    Outcome.NOT_STATED: "Signed, cecum not stated",
    Outcome.OTHER_PROCEDURE: "Capsule or sigmoidoscopy",
}


@dataclass(frozen=True)
class Rules:
    title: str
    prefix: str  # of the names of its subsets
    tests: Mapping[Outcome, Q]  # the first that fits
    otherwise: Outcome
    met: Outcome
    missed: tuple[Outcome, ...]
    undecided: tuple[Outcome, ...]
    awaits_review: bool = True  # then a signature that leaves a study undecided leaves it out
    among: Q = field(default_factory=Q)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [each for each in Outcome if each in self.tests or each is self.otherwise]

    @property
    def rated(self) -> tuple[Outcome, ...]:
        return self.met, *self.missed

    @property
    def index(self) -> Case:
        """The place of a study's outcome in `outcomes`."""
        place = self.outcomes.index
        tests = (When(test, then=place(outcome)) for outcome, test in self.tests.items())
        return Case(*tests, default=place(self.otherwise))

    def any_of(self, *outcomes: Outcome) -> Q:
        return Q(In(self.index, [self.outcomes.index(each) for each in outcomes]))


_DONE = Q(recall__status=Status.DONE)
_RULES = {
    Indicator.PREPARATION: Rules(
        "Adequate preparation",
        prefix="",
        tests={
            Outcome.EXCLUDED: Q(excluded=True),
            Outcome.SIGMOIDOSCOPY: Q(sigmoidoscopy=True),
            Outcome.UNLOCATED: CAPSULE & Q(located=False),
            # A failed delivery does not undo a verdict.
            Outcome.ADEQUATE: Q(verdict=Verdict.ADEQUATE.value),
            Outcome.INADEQUATE: Q(verdict=Verdict.INADEQUATE.value),
            Outcome.UNCONFIRMED: UNSIGNED & _CLEAN & Q(located=False),
            Outcome.INDETERMINATE: HAS_RESULT,
            Outcome.SKIPPED: Q(state=State.SKIPPED),
            Outcome.FAILED: Q(state=State.FAILED),
        },
        otherwise=Outcome.PENDING,
        met=Outcome.ADEQUATE,
        missed=(Outcome.INADEQUATE,),
        undecided=(Outcome.UNCONFIRMED, Outcome.INDETERMINATE),
    ),
    Indicator.INTUBATION: Rules(
        "Cecal intubation",
        prefix="intubation-",
        tests={
            Outcome.OTHER_PROCEDURE: CAPSULE | Q(sigmoidoscopy=True),
            Outcome.NOT_REACHED: Q(incomplete=True),  # whatever stopped it, as ESGE counts
            Outcome.REACHED: Q(located=True),
            Outcome.NOT_STATED: SIGNED,
            Outcome.NOT_RECOGNISED: HAS_RESULT,
        },
        otherwise=Outcome.NO_RESULT,
        met=Outcome.REACHED,
        missed=(Outcome.NOT_REACHED,),
        undecided=(Outcome.NOT_RECOGNISED,),
    ),
    Indicator.REPEATS: Rules(
        "Repeated in time",
        prefix="repeats-",
        tests={
            Outcome.IN_TIME: _DONE & Q(recall__day__lte=F("recall__due_on")),
            Outcome.LATE: _DONE,
            Outcome.DECLINED: Q(recall__status=Status.DECLINED),
            Outcome.OVERDUE: Q(recall__due_on__lt=Today()),
        },
        otherwise=Outcome.NOT_YET_DUE,
        met=Outcome.IN_TIME,
        missed=(Outcome.LATE, Outcome.OVERDUE),
        undecided=(Outcome.NOT_YET_DUE,),
        awaits_review=False,
        among=Q(recall__cancelled_because=""),
    ),
}
