"""The jobs that this process has claimed."""

from dataclasses import dataclass
from threading import Condition

from ml.runtime import gpu_failure
from webapp.jobs.base import Job
from webapp.jobs.celery import Queue
from webapp.jobs.progress import Progress, start_progress
from webapp.jobs.registry import JobHandler, handlers


class StalledError(Exception):
    """A thread that hangs in a decoder cannot be stopped, so its process has to end."""


@dataclass(frozen=True, eq=False)
class Claim:
    handler: JobHandler
    row: Job
    progress: Progress


class Claims:
    def __init__(self) -> None:
        self._running: list[Claim] = []
        self._changed = Condition()
        self._is_closed = False

    def run_due_jobs(self, queue: Queue) -> None:
        """All that there is room for. It asks the database, so a stale message does no harm."""
        while claim := self._take(queue):
            try:
                claim.handler.run(claim.row)
            except Exception as error:
                claim.handler.retries.handle(claim.row, error)
            finally:
                with self._changed:
                    self._running.remove(claim)
                    self._changed.notify_all()

    def waiting(self, queue: Queue) -> list[JobHandler]:
        """The handlers that have room, and a row due."""
        return [each for each in self._with_room(queue) if each.model.objects.due().exists()]

    def hand_back_dropped(self, queue: Queue) -> None:
        """Rows whose outcome could not be recorded, as when the database was away."""
        with self._changed:
            _hand_back(queue, except_for=self._running)

    def check_progress(self) -> None:
        for claim in list(self._running):
            if claim.progress.stalled_for > (limit := claim.handler.stall_limit):
                raise StalledError(f"{claim.row} made no progress for {limit}")

    def close(self, queue: Queue, grace_s: float) -> None:
        """Take no more, let running jobs finish if they are quick, and hand back the rest."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._running, grace_s)
            _hand_back(queue, except_for=[])

    def _take(self, queue: Queue) -> Claim | None:
        with self._changed:
            for handler in self._with_room(queue):
                if row := handler.model.objects.claim_next(**handler.on_claim):
                    self._running.append(Claim(handler, row, start_progress(row)))
                    return self._running[-1]
        return None

    def _with_room(self, queue: Queue) -> list[JobHandler]:
        busy = [claim.handler for claim in self._running if claim.handler.queue is queue]
        if self._is_closed or gpu_failure():
            return []
        if busy and queue is Queue.ANALYSIS:  # which has one network
            return []
        return [each for each in handlers(queue) if busy.count(each) < each.threads]


def recover_abandoned_jobs() -> None:
    for handler in handlers():
        for row in handler.model.objects.abandoned():
            handler.retries.retry(row, "The worker died or hung.")


def _hand_back(queue: Queue, except_for: list[Claim]) -> None:
    for handler in handlers(queue):
        kept = [each.row.pk for each in except_for if each.handler.model is handler.model]
        for row in handler.model.objects.mine().exclude(pk__in=kept):
            handler.retries.hand_back(row)


claims = Claims()
