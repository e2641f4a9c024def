"""The analysis of a study, which joins the core to the bundles and the pulls above it."""

from datetime import timedelta

from django.conf import settings

from webapp.bundles.active import worker_model
from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler
from webapp.pulls.awaiting import hold_back
from webapp.studies import lifecycle, outcomes
from webapp.studies.models import Study


def _analyse(study: Study) -> None:
    from webapp.studies.analysis.scoring import analyse_study  # only this worker loads the decoders

    model = worker_model()
    if not hold_back(study):
        analyse_study(study, model)


JOB_HANDLERS = [
    JobHandler(
        Queue.ANALYSIS,
        Study,
        _analyse,
        outcomes.RETRIES,
        on_claim=lifecycle.ON_CLAIM,
        rank=0,
        stall_limit=timedelta(seconds=settings.ENVIRONMENT.stall_seconds),
    ),
]
