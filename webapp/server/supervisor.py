"""Run one child process per post, and keep them running. No Django here: it stays small.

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

from webapp.server.children import Post

ENTRY_POINT = Path(__file__).parents[2] / "manage.py"
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
STOP_GRACE_S = 10
LONGEST_PAUSE_S = 20


class Child:
    def __init__(self, post: Post) -> None:
        self.post = post
        self.link, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, str(ENTRY_POINT), "serve", "--child", post.role.value]
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), env=post.environment())
        if post.cores:
            os.sched_setaffinity(self.process.pid, post.cores)

    def reap(self) -> int:
        try:
            return self.process.wait(STOP_GRACE_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


class Supervisor:
    def __init__(self, posts: Sequence[Post], on_ready: Callable[[], None]) -> None:
        self._posts = posts
        self._on_ready = on_ready
        self._selector = selectors.DefaultSelector()
        self._has_been_up: set[Post] = set()
        self._pause_s = dict.fromkeys(posts, 0.0)
        # The first starts alone, so that a fault which all would meet is reported once.
        self._start_at = {posts[0]: 0.0}
        self._exit_status: int | None = None

    def run(self) -> int:
        """Until told to stop (0), or until a post fails before it has ever been up (1)."""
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
        for post in [post for post, at in self._start_at.items() if at <= time.monotonic()]:
            del self._start_at[post]
            child = Child(post)
            self._selector.register(child.link, selectors.EVENT_READ, child)

    def _hear_from(self, child: Child) -> None:
        if child.link.recv(1):
            self._came_up(child.post)
            return
        self._selector.unregister(child.link)
        child.link.close()
        status = child.reap()
        if self._exit_status is None:
            self._ended(child.post, status)

    def _came_up(self, post: Post) -> None:
        self._pause_s[post] = 0
        if post in self._has_been_up:
            return
        self._has_been_up.add(post)
        if post == self._posts[0]:
            self._start_at |= dict.fromkeys(self._posts[1:], 0.0)
        if len(self._has_been_up) == len(self._posts):
            self._on_ready()

    def _ended(self, post: Post, status: int) -> None:
        if post in self._has_been_up:
            click.echo(
                f"The {post.role} process ended with status {status}; restarting it.", err=True
            )
            self._start_at[post] = time.monotonic() + self._pause_s[post]
            self._pause_s[post] = min(2 * self._pause_s[post] + 1, LONGEST_PAUSE_S)
            return
        if status != click.ClickException.exit_code:  # with that one, the child has said why
            click.echo(f"Error: the {post.role} process ended with status {status}", err=True)
        self.stop(1)
