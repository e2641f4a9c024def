"""What a worker does when it is woken."""

from functools import partial

from webapp.jobs.celery import Queue
from webapp.jobs.claims import claims

run_analysis_queue = partial(claims.run_due_jobs, Queue.ANALYSIS)
run_delivery_queue = partial(claims.run_due_jobs, Queue.DELIVERY)
