from datetime import timedelta

from webapp.jobs.registry import PeriodicTask
from webapp.operations.retention.removal import remove_what_is_due

PERIODIC_TASKS = [PeriodicTask(timedelta(minutes=15), remove_what_is_due)]
