from datetime import timedelta
from functools import partial

from webapp.audit.atna.collector import configured_collector
from webapp.audit.atna.forwarding import forward
from webapp.audit.trail import settle_everywhere
from webapp.jobs.registry import PeriodicTask

PERIODIC_TASKS = [PeriodicTask(timedelta(seconds=5), settle_everywhere)]
if collector := configured_collector():
    collector.tls()  # an unusable certificate stops the start, with its cause
    PERIODIC_TASKS.append(PeriodicTask(timedelta(seconds=5), partial(forward, collector)))
