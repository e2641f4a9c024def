from functools import partial

from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler
from webapp.peers import commitment
from webapp.peers.models import CommitmentRequest

JOB_HANDLERS = [
    JobHandler(
        Queue.DELIVERY,
        CommitmentRequest,
        commitment.answer,
        recover=partial(commitment.postpone, cause="the worker died or met an unexpected error"),
        rank=1,
        at_once=4,
    )
]
