"""The Celery tasks. They take no arguments, so a repeated or stale message does no harm."""

from webapp.celery import Queue, app
from webapp.outages import surviving_outages
from webapp.processes.claims import claims


@app.task(name=Queue.ANALYSIS.value)
@surviving_outages()
def analyse_due_studies() -> None:
    claims.work_off(Queue.ANALYSIS)


@app.task(name=Queue.DELIVERY.value)
@surviving_outages()
def send_due_results() -> None:
    claims.work_off(Queue.DELIVERY)
