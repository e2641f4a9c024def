"""The Celery workers."""

import os
from functools import partial
from threading import Event
from typing import Any, ClassVar

from webapp.bundles.active import worker_model
from webapp.celery import Queue, app
from webapp.environment import SettingError
from webapp.outages import surviving_outages
from webapp.processes import sweep, tasks  # noqa: F401  (importing registers the tasks)
from webapp.processes.claims import claims
from webapp.processes.duties import duties, routines
from webapp.processes.service import FINISH_S, Service
from webapp.processes.threads import start_once, start_repeating


def check_broker_url() -> None:
    """kombu's own errors quote the URL, and so may show a password."""
    try:
        app.connection_for_read().create_transport()
    except (ImportError, AttributeError, KeyError, ValueError):
        raise SettingError(
            "CLEARLUMEN_BROKER_URL: expected amqp://HOST, or redis://HOST with Clearlumen's "
            "`redis` extra installed. Special characters in a password must be percent-encoded"
        ) from None


class Worker(Service):
    queue: ClassVar[Queue]

    def __init__(self, **pool: Any) -> None:
        self._pool = pool
        # Two threads that first import pydicom together break it, so the apps are loaded now.
        duties()
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's, which would load every page's code
        check_broker_url()

    def run(self, up: Event) -> None:
        up.set()  # the sweep takes work even while the broker is away
        app.WorkController(
            queues=[self.queue.value],
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            **self._pool,
        ).start()

    def tend(self) -> None:
        claims.check_progress()
        claims.hand_back_dropped(self.queue)
        sweep.recover_abandoned_work()
        for _ in claims.waiting(self.queue):
            start_once(partial(claims.work_off, self.queue))

    def stop(self) -> None:
        claims.close(self.queue, FINISH_S)


class AnalysisWorker(Worker):
    """One study at a time, in this very process: one copy of the model, and no fork after CUDA."""

    queue = Queue.ANALYSIS

    def __init__(self) -> None:
        super().__init__(pool_cls="solo", concurrency=1, prefetch_multiplier=1)
        with surviving_outages():  # a site's own bundle comes from the storage
            worker_model()


class DeliveryWorker(Worker):
    """Threads enough for every duty at once, so that none waits for another."""

    queue = Queue.DELIVERY

    def __init__(self) -> None:
        threads = sum(duty.at_once for duty in duties(self.queue))
        # No prefetch limit: a polled transport acknowledges for threads only every two seconds.
        super().__init__(pool_cls="threads", concurrency=threads, prefetch_multiplier=0)

    def run(self, up: Event) -> None:
        for routine in routines():
            start_repeating(routine.run, routine.every.total_seconds())
        super().run(up)
