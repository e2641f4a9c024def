"""What a child process needs to know of its role."""

from threading import Event

FINISH_S = 5  # how long work in flight may go on after a process is told to stop


class RestartNeededError(Exception):
    """Raised by `tend`: only a new process can go on with the work."""


class Service:
    """Building one takes its port or loads its model, so that a fault is met at once."""

    def run(self, up: Event) -> None:
        """Serve for ever, and set `up` once work is being taken."""
        raise NotImplementedError

    def tend(self) -> None:
        """Called from another thread, at start-up and with every heartbeat."""

    def stop(self) -> None:
        """Called from another thread, just before the process ends."""
