from functools import partial

from webapp.bundles.active import worker_model
from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler, stall_limit
from webapp.studies import delivery, lifecycle, outcomes
from webapp.studies.models import Delivery, Study


def _analyse(study: Study) -> None:
    from webapp.studies.analysis import analyse_study  # only this worker loads the decoders

    try:
        model = worker_model()
    except Exception as error:
        outcomes.interrupted(study, error)
    else:
        analyse_study(study, model)


JOB_HANDLERS = [
    JobHandler(
        Queue.ANALYSIS,
        Study,
        _analyse,
        recover=partial(outcomes.try_again, cause="The worker died or hung during the analysis."),
        hand_back=lifecycle.hand_back,
        on_claim=lifecycle.ON_CLAIM,
        rank=0,
        patience=stall_limit(),
    ),
    JobHandler(
        Queue.DELIVERY,
        Delivery,
        delivery.deliver,
        recover=partial(
            delivery.postpone,
            cause="the worker died while sending",
            attempts_allowed=delivery.ATTEMPTS_WHILE_AWAY,
        ),
        hand_back=delivery.hand_back,
        rank=0,
        at_once=8,
    ),
]
