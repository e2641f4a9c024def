"""Run a command, and print its seconds and peak memory as JSON.

A child's peak starts from its parent's size, so the parent has to be a process as small as this.
"""

import json
import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    done = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True)
    wall_s = time.perf_counter() - start
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s, peak_mb = used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6
    json.dump(
        {"wall_s": wall_s, "cpu_s": cpu_s, "peak_mb": peak_mb, "output": done.stdout}, sys.stdout
    )
    sys.exit(done.returncode)
