from datetime import timedelta
from functools import partial

from webapp.atna.collector import configured_collector
from webapp.atna.forwarding import forward
from webapp.jobs.registry import PeriodicTask

PERIODIC_TASKS = []
if collector := configured_collector():
    collector.tls()  # an unusable certificate stops the start, with its cause
    PERIODIC_TASKS.append(PeriodicTask(timedelta(seconds=5), partial(forward, collector)))
