"""The Celery workers."""

import os
from functools import partial
from threading import Event
from typing import ClassVar

from ml.runtime import gpu_failure
from webapp.bundles.active import worker_model
from webapp.bundles.models import KnownBundle
from webapp.common.outages import surviving_outages
from webapp.config.environment import SettingError
from webapp.jobs.celery import TASK, Queue, app
from webapp.jobs.claims import claims, recover_abandoned_jobs
from webapp.jobs.registry import handlers, periodic_tasks
from webapp.jobs.threads import start_once, start_repeating
from webapp.server.service import FINISH_S, RestartNeededError, Service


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

    def __init__(self) -> None:
        # Two threads that first import pydicom together break it, so the apps are loaded now.
        handlers()
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's, which would load every page's code
        check_broker_url()

    def run(self, up: Event) -> None:
        @surviving_outages()
        def start_due_jobs() -> None:
            self._start_due_jobs()

        for name in (TASK, self.queue.value):  # version 0.2 named its messages after their queue
            app.task(start_due_jobs, name=name)
        up.set()  # the sweep takes work even while the broker is away
        app.WorkController(
            queues=[self.queue.value],
            pool_cls="solo",
            concurrency=1,
            prefetch_multiplier=1,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def tend(self) -> None:
        claims.check_progress()
        claims.hand_back_dropped(self.queue)
        recover_abandoned_jobs()
        self._start_due_jobs()

    def stop(self) -> None:
        claims.close(self.queue, FINISH_S)

    def _start_due_jobs(self) -> None:
        """In threads, so that no message waits: RabbitMQ drops a consumer that holds one long."""
        for _ in claims.waiting(self.queue):
            start_once(partial(claims.run_due_jobs, self.queue))


class AnalysisWorker(Worker):
    """One study at a time, in this very process: one copy of the model, and no fork after CUDA."""

    queue = Queue.ANALYSIS

    def __init__(self) -> None:
        super().__init__()
        with surviving_outages():  # a site's own bundle comes from the storage
            model = worker_model()
            # A trial that is due comes before any study, and withdraws a bundle that does not run.
            if not KnownBundle.objects.exclude(due_at=None).exists():
                model.warm_up()
        if cause := gpu_failure():
            raise SettingError(f"No analysis can run, since {cause}. See CLEARLUMEN_DEVICE.")

    def tend(self) -> None:
        if cause := gpu_failure():
            with surviving_outages():
                self.stop()
            raise RestartNeededError(cause)
        super().tend()


class DeliveryWorker(Worker):
    """Each job handler has threads of its own, so that none waits for another."""

    queue = Queue.DELIVERY

    def run(self, up: Event) -> None:
        for task in periodic_tasks():
            start_repeating(task.run, task.every.total_seconds())
        super().run(up)
