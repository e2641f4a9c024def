"""The Celery application, and the one way to use it: wake the workers of a queue."""

import logging
from enum import StrEnum

from celery import Celery
from django.db import transaction
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

TASK = "start_due_jobs"  # the only one. It takes no arguments: the database says what is due

app = Celery("clearlumen")
app.config_from_object("django.conf:settings", namespace="CELERY")


class Queue(StrEnum):
    ANALYSIS = "analysis"
    DELIVERY = "delivery"


def wake(queue: Queue) -> None:
    """Sent once the current transaction has committed."""

    def send() -> None:
        try:
            app.send_task(TASK, queue=queue.value, ignore_result=True)
        except (OperationalError, OSError) as error:
            logger.warning("The broker is away, so %s waits for the next sweep: %s", queue, error)

    transaction.on_commit(send, robust=True)
