from webapp.bundles.active import worker_model
from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, stall_limit
from webapp.studies import delivery, lifecycle, outcomes
from webapp.studies.models import Delivery, Study


def _analyse(study: Study) -> None:
    from webapp.studies.analysis import analyse_study  # only this worker loads the decoders

    analyse_study(study, worker_model())


JOB_HANDLERS = [
    JobHandler(
        Queue.ANALYSIS,
        Study,
        _analyse,
        outcomes.RETRIES,
        on_claim=lifecycle.ON_CLAIM,
        rank=0,
        stall_limit=stall_limit(),
    ),
    JobHandler(Queue.DELIVERY, Delivery, delivery.deliver, delivery.RETRIES, rank=0, threads=8),
]
