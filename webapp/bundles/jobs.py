from datetime import timedelta

from django.utils.module_loading import import_string

from webapp.bundles.chores import AWAITED_RANK, Chore
from webapp.bundles.models import BatchReanalysis, KnownBundle, Reading, SingleReanalysis
from webapp.bundles.switching import keep_shipped
from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, PeriodicTask


def chore_duty(rows: type[Chore], function: str, rank: int) -> JobHandler:
    """The function is imported on first use, so that only the analysis worker loads decoders."""
    return JobHandler(
        Queue.ANALYSIS,
        rows,
        lambda row: row.attempt(import_string(function)),
        recover=Chore.try_again,
        rank=rank,
    )


JOB_HANDLERS = [
    # It is brief, and must come before a study meets the bundle.
    chore_duty(KnownBundle, "webapp.bundles.trial.try_stored", rank=-1),
    chore_duty(SingleReanalysis, "webapp.bundles.replacing.reanalyse", rank=AWAITED_RANK),
    chore_duty(Reading, "webapp.bundles.readings.read", rank=40),
    chore_duty(BatchReanalysis, "webapp.bundles.replacing.reanalyse", rank=50),
]
PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), keep_shipped)]
