"""Jobs that go wrong in a decoder process."""

import os
import signal
from threading import Event


def crash(file, *arguments):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(file, *arguments):
    Event().wait()
