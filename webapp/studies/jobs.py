from webapp.jobs.celery import Queue
from webapp.jobs.registry import JobHandler
from webapp.studies import delivery
from webapp.studies.models import Delivery

JOB_HANDLERS = [
    JobHandler(Queue.DELIVERY, Delivery, delivery.deliver, delivery.RETRIES, rank=0, threads=8),
]
