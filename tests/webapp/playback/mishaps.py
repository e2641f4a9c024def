"""Jobs that go wrong in a decoder process."""

import os
import signal
from threading import Event


def crash(file, *arguments):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(file, *arguments):
    Event().wait()


def crash_while_writing(file, survey, target):
    target.write_bytes(b"half a copy")
    crash(file)
