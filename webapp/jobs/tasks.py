"""What a woken worker does. It asks the database, so a repeated or stale message does no harm."""

from webapp.common.outages import surviving_outages
from webapp.jobs.celery import Queue
from webapp.jobs.claims import claims


@surviving_outages()
def analyse_due_studies() -> None:
    claims.work_off(Queue.ANALYSIS)


@surviving_outages()
def send_due_results() -> None:
    claims.work_off(Queue.DELIVERY)


TASKS = {Queue.ANALYSIS: analyse_due_studies, Queue.DELIVERY: send_due_results}
