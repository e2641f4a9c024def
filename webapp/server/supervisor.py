"""Run the child processes, and keep them running. No Django here: it stays small.

A child's standard input is one end of a socket pair. The child writes a byte to it once it is up,
and stops when the other end closes, so it is no orphan even if we are killed.
"""

import os
import selectors
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from webapp.server.children import ChildSpec

ENTRY_POINT = Path(__file__).parents[2] / "manage.py"
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
STOP_GRACE_S = 10
LONGEST_PAUSE_S = 20


class Child:
    def __init__(self, spec: ChildSpec) -> None:
        self.spec = spec
        self.link, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, str(ENTRY_POINT), "serve", "--child", spec.role.value]
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), env=spec.environment())
        if spec.cores:
            os.sched_setaffinity(self.process.pid, spec.cores)

    def reap(self) -> int:
        try:
            return self.process.wait(STOP_GRACE_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


class Supervisor:
    def __init__(self, specs: Sequence[ChildSpec], on_ready: Callable[[], None]) -> None:
        self._specs = specs
        self._on_ready = on_ready
        self._selector = selectors.DefaultSelector()
        self._has_been_up: set[ChildSpec] = set()
        self._pause_s = dict.fromkeys(specs, 0.0)
        # The first starts alone, so that a fault which all would meet is reported once.
        self._start_at = {specs[0]: 0.0}
        self._exit_status: int | None = None

    def run(self) -> int:
        """Until told to stop (0), or until a child fails before it has ever been up (1)."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: self.stop())
        try:
            while self._exit_status is None:
                self._start_what_is_due()
                for key, _ in self._selector.select(timeout=0.2):
                    self._hear_from(key.data)
            return self._exit_status
        finally:
            children = [key.data for key in self._selector.get_map().values()]
            for child in children:
                child.process.terminate()
            for child in children:
                child.reap()

    def stop(self, exit_status: int = 0) -> None:
        if self._exit_status is None:
            self._exit_status = exit_status

    def _start_what_is_due(self) -> None:
        for spec in [spec for spec, at in self._start_at.items() if at <= time.monotonic()]:
            del self._start_at[spec]
            child = Child(spec)
            self._selector.register(child.link, selectors.EVENT_READ, child)

    def _hear_from(self, child: Child) -> None:
        if child.link.recv(1):
            self._came_up(child.spec)
            return
        self._selector.unregister(child.link)
        child.link.close()
        status = child.reap()
        if self._exit_status is None:
            self._ended(child.spec, status)

    def _came_up(self, spec: ChildSpec) -> None:
        self._pause_s[spec] = 0
        if spec in self._has_been_up:
            return
        self._has_been_up.add(spec)
        if spec == self._specs[0]:
            self._start_at |= dict.fromkeys(self._specs[1:], 0.0)
        if len(self._has_been_up) == len(self._specs):
            self._on_ready()

    def _ended(self, spec: ChildSpec, status: int) -> None:
        if spec in self._has_been_up:
            click.echo(
                f"The {spec.role} process ended with status {status}; restarting it.", err=True
            )
            self._start_at[spec] = time.monotonic() + self._pause_s[spec]
            self._pause_s[spec] = min(2 * self._pause_s[spec] + 1, LONGEST_PAUSE_S)
            return
        if status != click.ClickException.exit_code:  # with that one, the child has said why
            click.echo(f"Error: the {spec.role} process ended with status {status}", err=True)
        self.stop(1)
