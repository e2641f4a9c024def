"""The Celery tasks. They take no arguments, so a repeated or stale message does no harm."""

from webapp.celery import Queue, app
from webapp.processes.duties import duties


@app.task(name=Queue.ANALYSIS.value)
def analyse_due_studies() -> None:
    while _do_one(Queue.ANALYSIS):
        pass


@app.task(name=Queue.DELIVERY.value)
def send_due_results() -> None:
    while _do_one(Queue.DELIVERY):
        pass


def _do_one(queue: Queue) -> bool:
    for duty in duties(queue):
        if row := duty.rows.objects.claim_next(**duty.on_claim):
            duty.do(row)
            return True
    return False
