"""The life of one child of `serve`: its service runs in a thread, beside a heartbeat."""

import faulthandler
import logging
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Thread
from typing import NoReturn

from django import db
from django.conf import settings
from django.utils.module_loading import import_string

from webapp.audit.variables import record_variables
from webapp.common.outages import surviving_outages
from webapp.jobs import presence
from webapp.jobs.claims import StalledError
from webapp.jobs.roles import Role
from webapp.jobs.threads import start_repeating
from webapp.server.checkpoints import checkpoint
from webapp.server.children import BESIDE_GPUS
from webapp.server.service import RestartNeededError, Service
from webapp.server.storage_check import check_storage
from webapp.server.supervisor import STOP_SIGNALS
from webapp.server.sweep import Leftovers

logger = logging.getLogger(__name__)

# By name, so that each process loads only its own libraries.
SERVICES = {
    Role.PORTAL: "webapp.server.portal.service.Portal",
    Role.NODE: "webapp.server.node.Node",
    Role.ANALYSIS: "webapp.server.workers.AnalysisWorker",
    Role.DELIVERY: "webapp.server.workers.DeliveryWorker",
}


def run_child(role: Role) -> NoReturn:
    up, stopping = Event(), Event()
    for number in STOP_SIGNALS:
        # A handler that set the event itself could interrupt the very thread that holds its lock.
        signal.signal(number, lambda *_: Thread(target=stopping.set).start())
    link = _take_link()
    faulthandler.enable()  # a crash in a decoder says where
    tempfile.tempdir = str(presence.scratch_folder())  # so that no library's file outlives a kill
    check_storage()
    service: Service = import_string(SERVICES[role])()
    heart = Heartbeat(role, service)

    def stop_after(work: Callable[[], object]) -> None:
        try:
            work()
        except Exception:
            logger.exception("The %s process cannot go on", role)
        finally:
            stopping.set()

    if BESIDE_GPUS not in os.environ:  # the GPU workers record the variables as they were given
        record_variables(role)
    presence.beat(role)  # before any claim, which would otherwise seem a dead worker's
    for work in (partial(service.run, up), partial(_wait_for_hang_up, link)):
        Thread(target=stop_after, args=[work], daemon=True).start()
    start_repeating(Leftovers(role).sweep, presence.HEARTBEAT_S)
    start_repeating(checkpoint, presence.HEARTBEAT_S)
    try:
        while not (stopping.is_set() or up.wait(0.05)):
            pass
        if not stopping.is_set():
            heart.beat()
            with suppress(ConnectionError):
                os.write(link, b"!")
        while not stopping.wait(presence.HEARTBEAT_S):
            heart.beat()
        with surviving_outages():
            db.close_old_connections()
            service.stop()
            presence.forget(presence.THIS_PROCESS)
    except RestartNeededError as error:
        logger.error("The %s process ends, since %s", role, error)
    except StalledError as error:
        logger.error("The %s process hangs: %s", role, error)
        faulthandler.dump_traceback()
    except Exception:
        logger.exception("The %s process cannot go on", role)
    # Every step is safe to interrupt, so we do not wait for a long video to finish.
    os._exit(0 if stopping.is_set() else os.EX_SOFTWARE)


def _take_link() -> int:
    """Off standard input: a process of ours that inherited it would hide our death."""
    link = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    return link


def _wait_for_hang_up(link: int) -> None:
    with suppress(ConnectionError):
        os.read(link, 1)


class Heartbeat:
    def __init__(self, role: Role, service: Service) -> None:
        self._role, self._service = role, service
        self._limit_s = settings.ENVIRONMENT.stall_seconds + 2 * presence.HEARTBEAT_S
        self._heard_since = self._heard_at = time.monotonic()

    @surviving_outages()
    def beat(self) -> None:
        # Ends the process even if a hung library holds Python's global lock, and so stops us.
        faulthandler.dump_traceback_later(self._limit_s, exit=True)
        db.close_old_connections()
        presence.forget_the_dead()
        presence.beat(self._role)
        if self._heard_for_s() > presence.SILENCE.total_seconds():
            presence.forget_the_silent()
        self._service.tend()

    def _heard_for_s(self) -> float:
        """How long our own beats have come without a break."""
        now = time.monotonic()
        if now - self._heard_at > 3 * presence.HEARTBEAT_S:
            self._heard_since = now
        self._heard_at = now
        return now - self._heard_since
