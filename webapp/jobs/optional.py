"""Jobs for the analysis worker that give way to studies, and may fail without harm."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.module_loading import import_string

from dicom_node.errors import DicomError
from ml.errors import InputError
from ml.runtime import gpu_failure
from webapp.common.outages import outage
from webapp.common.text import as_sentence
from webapp.jobs.base import Job
from webapp.jobs.celery import Queue
from webapp.jobs.progress import current_progress
from webapp.jobs.registry import JobHandler, handlers
from webapp.jobs.retries import RetryPolicy

AWAITED_RANK = 10  # up to this rank, a job is one that a clinician waits for
LONGEST_DELAY = timedelta(seconds=10)
MISSING = "A file is missing from the storage."
FAULTS = (InputError, DicomError, FileNotFoundError)  # of one study or bundle


class OptionalJob(Job):
    """It is over once nothing is due, and then `problem` says whether it failed."""

    problem = models.TextField(blank=True)

    class Meta:
        abstract = True

    def fail(self, cause: str) -> None:
        self.release(problem=as_sentence(cause))


class PreemptedError(Exception):
    """The job starts again later, and that costs it no attempt."""


def optional_handler(model: type[OptionalJob], function: str, rank: int) -> JobHandler:
    """The function is imported on first use, so that only the analysis worker loads decoders."""
    retries = RetryPolicy[OptionalJob](OptionalJob.fail)

    def run(row: OptionalJob) -> None:
        try:
            import_string(function)(row)
        except PreemptedError:
            retries.hand_back(row)
        except FAULTS as error:
            row.fail(cause_of(error))
        except Exception:
            if not (cause := gpu_failure()):
                raise
            retries.retry(row, cause)  # or a bundle too large for the GPU would be tried for ever

    return JobHandler(Queue.ANALYSIS, model, run, retries, rank=rank)


def give_way() -> None:
    """For a job that may take many minutes. Another worker has had time to take the study."""
    current_progress().advance()
    overdue = timezone.now() - LONGEST_DELAY
    awaited = (each.model for each in handlers(Queue.ANALYSIS) if each.rank <= AWAITED_RANK)
    if any(model.objects.due().filter(due_at__lt=overdue).exists() for model in awaited):
        raise PreemptedError


def cause_of(fault: Exception) -> str:
    """An outage is raised again: waiting would mend it."""
    if outage(fault):
        raise fault
    return MISSING if isinstance(fault, FileNotFoundError) else str(fault)


def tally(jobs: models.QuerySet[Any], **more: models.Q) -> dict[str, int]:
    """How many there are in all, and how many are over, waiting and failed."""
    conditions = {
        "total": None,
        "over": models.Q(due_at=None),
        "waiting": models.Q(due_at__isnull=False),
        "failed": ~models.Q(problem=""),
    }
    counts = {name: models.Count("pk", filter=q) for name, q in (conditions | more).items()}
    return jobs.aggregate(**counts)


def problem_counts(jobs: models.QuerySet[Any], of: str = "pk") -> list[dict[str, Any]]:
    """The commonest problems, each with its `count`."""
    problems = jobs.exclude(problem="").values("problem")
    return list(problems.annotate(count=models.Count(of, distinct=True)).order_by("-count")[:5])
