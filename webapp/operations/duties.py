from datetime import timedelta

from webapp.operations.retention.removal import remove_what_is_due
from webapp.processes.duties import Routine

ROUTINES = [Routine(timedelta(minutes=15), remove_what_is_due)]
