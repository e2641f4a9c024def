"""On an analysis worker's PYTHONPATH: videos of certain lengths crash or hang in native code."""

import ctypes
import sys

FAULTS_BY_SECONDS = {
    3: lambda: ctypes.string_at(0),
    4: lambda: ctypes.CDLL(None).sleep(3600),
    5: lambda: ctypes.PyDLL(None).sleep(3600),  # holding the global lock, so no thread runs
}

if sys.orig_argv[-1] == "analysis":
    import av

    sound_open = av.open

    def poisoned_open(*arguments, **options):
        container = sound_open(*arguments, **options)
        FAULTS_BY_SECONDS.get(round(container.duration / av.time_base), lambda: None)()
        return container

    av.open = poisoned_open
