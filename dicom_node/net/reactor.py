"""Keeps pynetdicom's reactor thread from taking the response that a caller waits for.

A caller clears the association's checkpoint, and sends once the reactor says that it is paused.
But the reactor says so already on its way through an open checkpoint. If it is slow there, it
goes on to drop the response as an "unexpected service message", and the caller times out.
"""

from threading import Event

from pynetdicom.association import Association


class _Checkpoint(Event):
    def __init__(self, association: Association) -> None:
        super().__init__()
        self._association = association
        self.set()

    def wait(self, timeout: float | None = None) -> bool:
        """Looks again after saying that it runs, so either it or the caller sees the other."""
        while True:
            self._association._is_paused = True
            super().wait(timeout)
            self._association._is_paused = False
            if self.is_set():
                return True


def pause_reliably(association: Association) -> None:
    """Call it before the association is established."""
    association._reactor_checkpoint = _Checkpoint(association)
