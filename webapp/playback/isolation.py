"""Run a job on a stored object in a decoder process, under a time limit."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from ml.errors import RecordingError
from webapp.playback.decoder import IDLE_S, ParentsFile
from webapp.storage import open_object

# -P: nothing is imported from the working directory.
COMMAND = [sys.executable, "-P", "-c", "from webapp.playback.decoder import serve; serve()"]
PACKAGES = Path(__file__).parents[2]
LONGEST_SILENCE_S = 600

Outcome = TypeVar("Outcome")


class DecoderError(RecordingError):
    """The process crashed or hung, and is gone."""


class Decoder:
    """For one thread at a time. Its process starts when needed, and ends when idle."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._used_at = 0.0

    def run(
        self,
        job: Callable[..., Outcome],
        name: str,
        *arguments: object,
        limit_s: float,
        on_progress: Callable[[float], None] = lambda _: None,
    ) -> Outcome:
        """Call `job(file, *arguments)`, where `file` opens the stored object of that name."""
        is_stale = time.monotonic() - self._used_at > IDLE_S - 10
        if self._process is None or self._process.poll() is not None or is_stale:
            self._start()
        with open_object(name) as file:
            try:
                self._link.send((job, (ParentsFile(name, file.seek(0, os.SEEK_END)), *arguments)))
                kind, value = self._attend(file, time.monotonic() + limit_s, on_progress)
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

    def _attend(
        self, file: BinaryIO, deadline: float, on_progress: Callable[[float], None]
    ) -> tuple[str, Any]:
        while True:
            left_s = min(deadline - time.monotonic(), LONGEST_SILENCE_S)
            if left_s <= 0 or not self._link.poll(left_s):
                raise DecoderError("Decoding the video took too long.")
            kind, value = self._link.recv()
            if kind == "read":
                offset, count = value
                file.seek(offset)
                self._link.send_bytes(file.read(count))
            elif kind == "progress":
                on_progress(value)
            else:
                return kind, value
