from functools import partial

from webapp.celery import Queue
from webapp.peers import commitment
from webapp.peers.models import CommitmentRequest
from webapp.processes.duties import Duty

DUTIES = [
    Duty(
        Queue.DELIVERY,
        CommitmentRequest,
        commitment.answer,
        recover=partial(commitment.postpone, cause="the worker died or met an unexpected error"),
        rank=1,
        at_once=4,
    )
]
