from datetime import timedelta

from webapp.accounts.lockout import forget_old_attempts
from webapp.accounts.sessions import clear_expired
from webapp.jobs.registry import PeriodicTask

PERIODIC_TASKS = [
    PeriodicTask(timedelta(minutes=1), clear_expired),
    PeriodicTask(timedelta(hours=1), forget_old_attempts),
]
