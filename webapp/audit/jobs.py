from datetime import timedelta

from webapp.audit.trail import settle_everywhere
from webapp.jobs.registry import PeriodicTask

PERIODIC_TASKS = [PeriodicTask(timedelta(seconds=5), settle_everywhere)]
