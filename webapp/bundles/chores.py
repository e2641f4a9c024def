"""Work for the analysis worker that gives way to studies, and may fail without harm."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.text import capfirst

from dicom_node.errors import DicomError
from ml.errors import InputError
from webapp.common.outages import outage
from webapp.jobs.base import Job, pause_after
from webapp.jobs.celery import Queue
from webapp.jobs.progress import current_progress
from webapp.jobs.registry import duties

ATTEMPTS = 3
AWAITED_RANK = 10  # up to this rank, a duty is one that a clinician waits for
LONGEST_DELAY = timedelta(seconds=10)
MISSING = "A file is missing from the storage."
FAULTS = (InputError, DicomError, FileNotFoundError)  # of one study or bundle


class OvertakenError(Exception):
    """The chore starts again later, and that costs it no attempt."""


def give_way() -> None:
    """For a chore that may take many minutes. Another worker has had time to take the study."""
    current_progress().advance()
    overdue = timezone.now() - LONGEST_DELAY
    for duty in duties(Queue.ANALYSIS):
        if (
            duty.rank <= AWAITED_RANK
            and duty.rows.objects.due().filter(due_at__lt=overdue).exists()
        ):
            raise OvertakenError


def cause_of(fault: Exception) -> str:
    """An outage is raised again: waiting would mend it."""
    if outage(fault):
        raise fault
    return MISSING if isinstance(fault, FileNotFoundError) else str(fault)


class Chore(Job):
    """It is over once nothing is due, and then `problem` says whether it failed."""

    problem = models.TextField(blank=True)

    class Meta:
        abstract = True

    def attempt(self, do: Callable[[Self], None]) -> None:
        """`do` releases the row when it succeeds."""
        try:
            do(self)
        except OvertakenError:
            self.release(again_in=timedelta(), attempts=self.attempts - 1)
        except FAULTS as error:
            self.fail(cause_of(error))

    def try_again(self) -> None:
        if self.attempts >= ATTEMPTS:
            self.fail("The worker died, hung or met an unexpected error; see the log.")
        else:
            self.release(again_in=pause_after(self.attempts))

    def fail(self, cause: str) -> None:
        self.release(problem=f"{capfirst(cause).removesuffix('.')}.")


def tally(chores: models.QuerySet[Any], **more: models.Q) -> dict[str, int]:
    """How many there are in all, and how many are over, waiting and failed."""
    conditions = {
        "total": None,
        "over": models.Q(due_at=None),
        "waiting": models.Q(due_at__isnull=False),
        "failed": ~models.Q(problem=""),
    }
    counts = {name: models.Count("pk", filter=q) for name, q in (conditions | more).items()}
    return chores.aggregate(**counts)


def problem_counts(chores: models.QuerySet[Any], of: str = "pk") -> list[dict[str, Any]]:
    """The commonest problems, each with its `count`."""
    problems = chores.exclude(problem="").values("problem")
    return list(problems.annotate(count=models.Count(of, distinct=True)).order_by("-count")[:5])
