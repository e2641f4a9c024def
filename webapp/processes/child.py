"""The life of one child of `serve`: its service runs in a thread, beside a heartbeat."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Thread
from typing import NoReturn

from django import db
from django.utils.module_loading import import_string

from webapp.processes import presence
from webapp.processes.roles import Role
from webapp.processes.service import Service
from webapp.processes.supervisor import STOP_SIGNALS

logger = logging.getLogger(__name__)

# By name, so that each process loads only its own libraries.
SERVICES = {
    Role.PORTAL: "webapp.processes.portal.Portal",
    Role.NODE: "webapp.processes.node.Node",
    Role.ANALYSIS: "webapp.processes.workers.AnalysisWorker",
    Role.DELIVERY: "webapp.processes.workers.DeliveryWorker",
}


def run_child(role: Role) -> NoReturn:
    service: Service = import_string(SERVICES[role])()
    up, stopping = Event(), Event()

    def stop_after(work: Callable[[], object]) -> None:
        try:
            work()
        finally:
            stopping.set()

    for number in STOP_SIGNALS:
        # A handler that set the event itself could interrupt the very thread that holds its lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    for work in (partial(service.run, up), _wait_for_supervisor_to_hang_up):
        Thread(target=stop_after, args=[work], daemon=True).start()
    try:
        while not (stopping.is_set() or up.wait(0.05)):
            pass
        if not stopping.is_set():
            _tend(role, service)
            with suppress(ConnectionError):
                os.write(sys.stdin.fileno(), b"!")
        while not stopping.wait(presence.HEARTBEAT_S):
            _tend(role, service)
        service.stop()
        presence.forget(presence.THIS_PROCESS)
    except Exception:
        logger.exception("The %s process cannot go on", role)
    # Every step is safe to interrupt, so we do not wait for a long video to finish.
    os._exit(0 if stopping.is_set() else os.EX_SOFTWARE)


def _wait_for_supervisor_to_hang_up() -> None:
    with suppress(ConnectionError):
        os.read(sys.stdin.fileno(), 1)


def _tend(role: Role, service: Service) -> None:
    try:
        db.close_old_connections()
        presence.beat(role)
        presence.forget_the_dead()
        service.tend()
    except db.Error as error:
        logger.warning("The database is away: %s", error)
