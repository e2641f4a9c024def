"""Work in the background, which never keeps its process from ending."""

import logging
import time
from collections.abc import Callable
from threading import Thread

from django import db

from webapp.common.outages import surviving_outages

logger = logging.getLogger(__name__)


def start_once(work: Callable[[], object]) -> None:
    def once() -> None:
        _attempt(work)
        db.connection.close()

    Thread(target=once, daemon=True).start()


def start_repeating(work: Callable[[], object], every_s: float) -> None:
    def repeat() -> None:
        while True:
            _attempt(work)
            time.sleep(every_s)

    Thread(target=repeat, daemon=True).start()


def _attempt(work: Callable[[], object]) -> None:
    try:
        with surviving_outages():
            db.close_old_connections()
            work()
    except Exception:
        logger.exception("Unexpected error in %s", work)
