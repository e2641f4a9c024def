"""Run a job on a stored object in a decoder process, under a time limit."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import Pipe
from pathlib import Path
from threading import Condition
from typing import Any, BinaryIO, TypeVar

from django.core.files.storage import default_storage

from ml.errors import RecordingError
from webapp.playback.decoder import IDLE_S, StoredFile
from webapp.storage import open_object
from webapp.storage.folder import FolderStorage

# -P: nothing is imported from the working directory.
COMMAND = [sys.executable, "-P", "-c", "from webapp.playback.decoder import serve; serve()"]
PACKAGES = Path(__file__).parents[2]
LONGEST_WAIT_S = 40
REST_S = 60  # for a recording on which a decoder crashed or hung

Outcome = TypeVar("Outcome")


class DecoderError(RecordingError):
    """The process crashed or hung, and is gone."""


class BusyError(RecordingError):
    def __init__(self) -> None:
        super().__init__("The server is busy decoding other video.")


class Decoder:
    """For one thread at a time. Its process starts when needed, and ends when idle."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._used_at = 0.0
        self.last_name = ""

    def run(
        self, job: Callable[..., Outcome], name: str, *arguments: object, limit_s: float
    ) -> Outcome:
        """Call `job(file, *arguments)`, where `file` opens the stored object of that name."""
        is_stale = time.monotonic() - self._used_at > IDLE_S - 10
        if self._process is None or self._process.poll() is not None or is_stale:
            self._start()
        self.last_name = name
        with open_object(name) as file:
            path = (
                default_storage.path(name) if isinstance(default_storage, FolderStorage) else None
            )
            theirs = StoredFile(name, file.seek(0, os.SEEK_END), path)
            try:
                self._link.send((job, (theirs, *arguments)))
                kind, value = self._attend(file, time.monotonic() + limit_s)
            except (EOFError, ConnectionError) as error:
                self.close()
                raise DecoderError("The decoder crashed on this video.") from error
            except BaseException:
                self.close()
                raise
        self._used_at = time.monotonic()
        if kind == "refused":
            raise RecordingError(value)
        return value

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._link.close()
            self._process = None

    def _start(self) -> None:
        self.close()
        self._link, theirs = Pipe()
        path = os.pathsep.join(filter(None, [str(PACKAGES), os.environ.get("PYTHONPATH")]))
        with theirs:
            self._process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno()), str(self._niceness)],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": path},
            )
        self._used_at = time.monotonic()

    def _attend(self, file: BinaryIO, deadline: float) -> tuple[str, Any]:
        while True:
            left_s = deadline - time.monotonic()
            if left_s <= 0 or not self._link.poll(left_s):
                raise DecoderError("Decoding the video took too long.")
            kind, value = self._link.recv()
            if kind != "read":
                return kind, value
            offset, count = value
            file.seek(offset)
            self._link.send_bytes(file.read(count))


class DecoderPool:
    """A few decoders that all threads share."""

    def __init__(self, size: int) -> None:
        self._idle = [Decoder() for _ in range(size)]  # the last to be used comes first
        self._returned = Condition()
        # A survey that took too long says nothing of the frames, once a worker has taken it.
        self._resting: dict[tuple[str, bool], tuple[float, str]] = {}

    @contextmanager
    def decoder_for(self, name: str, is_survey: bool = False) -> Iterator[Decoder]:
        """The one that last had this object, if it is idle: it may go on from where it stopped."""
        with self._returned:
            if not self._returned.wait_for(lambda: self._idle, LONGEST_WAIT_S):
                raise BusyError
            decoder = max(self._idle, key=lambda each: each.last_name == name)
            self._idle.remove(decoder)
        try:
            until, cause = self._resting.get((name, is_survey), (0, ""))
            if time.monotonic() < until:
                raise RecordingError(cause)
            yield decoder
        except DecoderError as error:
            self._resting[name, is_survey] = time.monotonic() + REST_S, str(error)
            raise
        finally:
            with self._returned:
                self._idle.insert(0, decoder)
                self._returned.notify()
