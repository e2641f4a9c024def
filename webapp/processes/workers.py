"""The Celery workers."""

import logging
import time
from threading import Event, Thread
from typing import ClassVar

from celery.signals import task_failure
from django import db

from webapp.bundles.active import worker_model
from webapp.celery import Queue, app, wake
from webapp.environment import SettingError
from webapp.processes import sweep, tasks  # noqa: F401  (importing registers the tasks)
from webapp.processes.duties import Routine, duties, routines
from webapp.processes.service import Service

logger = logging.getLogger(__name__)


class Worker(Service):
    queue: ClassVar[Queue]
    pool: ClassVar[str]
    concurrency: ClassVar[int]
    prefetch: ClassVar[int]

    def __init__(self) -> None:
        try:
            app.connection_for_read().create_transport()
        except (ImportError, AttributeError, KeyError, ValueError):
            raise SettingError(
                "CLEARLUMEN_BROKER_URL: expected amqp://HOST, or redis://HOST with Clearlumen's "
                "`redis` extra installed"
            ) from None
        self._task_failed = Event()
        task_failure.connect(lambda **_: self._task_failed.set(), weak=False)

    def run(self, up: Event) -> None:
        app.WorkController(
            queues=[self.queue.value],
            pool_cls=self.pool,
            concurrency=self.concurrency,
            prefetch_multiplier=self.prefetch,
            ready_callback=lambda _: up.set(),
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def tend(self) -> None:
        if self._task_failed.is_set():
            # Tasks record every outcome they can. This one could not, perhaps because the database
            # was away, so its claim would stand for as long as this process lives.
            raise RuntimeError("a task ended without releasing its claim")
        sweep.recover_abandoned_work()
        sweep.check_time_limit()
        # A busy worker finds the rest by itself, so messages do not pile up behind a long video.
        tables = [duty.rows.objects for duty in duties(self.queue)]
        has_room = sum(rows.mine().count() for rows in tables) < self.concurrency
        if has_room and any(rows.due().exists() for rows in tables):
            wake(self.queue)

    def stop(self) -> None:
        sweep.hand_back_work()


class AnalysisWorker(Worker):
    """One study at a time, in this very process: one copy of the model, and no fork after CUDA."""

    queue = Queue.ANALYSIS
    pool, concurrency, prefetch = "solo", 1, 1

    def __init__(self) -> None:
        super().__init__()
        worker_model()


class DeliveryWorker(Worker):
    """Several at a time, so that a slow archive does not hold up the others."""

    queue = Queue.DELIVERY
    # No prefetch limit: a polled transport acknowledges for threads only every two seconds.
    pool, concurrency, prefetch = "threads", 4, 0

    def run(self, up: Event) -> None:
        for routine in routines():
            Thread(target=_repeat, args=[routine], daemon=True).start()
        super().run(up)


def _repeat(routine: Routine) -> None:
    while True:
        try:
            db.close_old_connections()
            routine.run()
        except db.OperationalError as error:
            logger.warning("The database is away: %s", error)
        except Exception:
            logger.exception("Unexpected error in %s", routine.run)
        time.sleep(routine.every.total_seconds())
