from functools import partial

from webapp.celery import Queue
from webapp.processes.duties import Duty
from webapp.pulls import steps
from webapp.pulls.models import Pull

DUTIES = [
    Duty(
        Queue.DELIVERY,
        Pull,
        steps.take_step,
        recover=partial(steps.postpone, cause="The worker died or met an unexpected error."),
        rank=20,
    )
]
