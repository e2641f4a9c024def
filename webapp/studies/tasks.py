"""The Celery tasks. They take no arguments, so a repeated or stale message does no harm."""

from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from webapp.celery import Queue, app
from webapp.commands.shared import open_model
from webapp.studies.delivery import deliver
from webapp.studies.models import Delivery, State, Study

if TYPE_CHECKING:
    from ml.runtime.model import Model


@cache
def worker_model() -> "Model":
    return open_model(settings.ENVIRONMENT.bundle)


@app.task(name=Queue.ANALYSIS.value)
def analyse_due_studies() -> None:
    from webapp.studies.analysis import analyse_study  # only this worker loads the decoders

    while study := Study.objects.claim_next(state=State.ANALYSING, reason=""):
        analyse_study(study, worker_model())


@app.task(name=Queue.DELIVERY.value)
def send_due_results() -> None:
    while delivery := Delivery.objects.claim_next():
        deliver(delivery)
