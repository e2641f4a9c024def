"""The rows that this process has in hand."""

import logging
from dataclasses import dataclass
from threading import Condition

from ml.runtime import gpu
from webapp.common.outages import outage
from webapp.jobs.base import Job
from webapp.jobs.celery import Queue
from webapp.jobs.progress import Progress, start_progress
from webapp.jobs.registry import JobHandler, duties

logger = logging.getLogger(__name__)


class StalledError(Exception):
    """A thread that hangs in a decoder cannot be stopped, so its process has to end."""


@dataclass(frozen=True, eq=False)
class Claim:
    duty: JobHandler
    row: Job
    progress: Progress


class Claims:
    def __init__(self) -> None:
        self._in_hand: list[Claim] = []
        self._changed = Condition()
        self._is_closed = False

    def work_off(self, queue: Queue) -> None:
        """Do all that is due and that there is room for."""
        while claim := self._take(queue):
            try:
                _do(claim)
            finally:
                with self._changed:
                    self._in_hand.remove(claim)
                    self._changed.notify_all()

    def waiting(self, queue: Queue) -> list[JobHandler]:
        """The duties that have room, and a row due."""
        return [duty for duty in self._with_room(queue) if duty.rows.objects.due().exists()]

    def hand_back_dropped(self, queue: Queue) -> None:
        """Rows whose outcome could not be recorded, as when the database was away."""
        with self._changed:
            for duty in duties(queue):
                in_hand = [each.row.pk for each in self._in_hand if each.duty.rows is duty.rows]
                for row in duty.rows.objects.mine().exclude(pk__in=in_hand):
                    duty.hand_back(row)

    def check_progress(self) -> None:
        for claim in list(self._in_hand):
            if claim.progress.stalled_for > claim.duty.patience:
                raise StalledError(f"{claim.row} made no progress for {claim.duty.patience}")

    def close(self, queue: Queue, grace_s: float) -> None:
        """Take no more, let what is in hand finish if it is quick, and hand back the rest."""
        with self._changed:
            self._is_closed = True
            self._changed.wait_for(lambda: not self._in_hand, grace_s)
            for duty in duties(queue):
                for row in duty.rows.objects.mine():
                    duty.hand_back(row)

    def _take(self, queue: Queue) -> Claim | None:
        with self._changed:
            for duty in self._with_room(queue):
                if row := duty.rows.objects.claim_next(**duty.on_claim):
                    self._in_hand.append(Claim(duty, row, start_progress()))
                    return self._in_hand[-1]
        return None

    def _with_room(self, queue: Queue) -> list[JobHandler]:
        busy = [claim.duty for claim in self._in_hand if claim.duty.queue is queue]
        if self._is_closed or gpu.failure():
            return []
        if busy and queue is Queue.ANALYSIS:  # which has one network
            return []
        return [duty for duty in duties(queue) if busy.count(duty) < duty.at_once]


def _do(claim: Claim) -> None:
    try:
        claim.duty.do(claim.row)
    except Exception as error:
        # A GPU's failure counts here, or a bundle that is too large for it would be tried for ever.
        if outage(error) and not gpu.failure():
            raise  # the next sweep hands the row back
        logger.exception("Unexpected error in %s", claim.row)
        claim.duty.recover(claim.row)


claims = Claims()
