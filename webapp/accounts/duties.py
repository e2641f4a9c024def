from datetime import timedelta

from webapp.accounts.lockout import forget_old_attempts
from webapp.accounts.sessions import clear_expired
from webapp.processes.duties import Routine

ROUTINES = [
    Routine(timedelta(minutes=1), clear_expired),
    Routine(timedelta(hours=1), forget_old_attempts),
]
