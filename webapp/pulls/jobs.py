from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler
from webapp.pulls import steps
from webapp.pulls.models import Pull

JOB_HANDLERS = [JobHandler(Queue.DELIVERY, Pull, steps.take_step, steps.RETRIES, rank=20)]
