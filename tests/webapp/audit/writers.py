"""A process that records as the product does: in transactions, between study locks.

python -m tests.webapp.audit.writers NAME
"""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

from webapp.server.startup import start_django

THREADS, ROUNDS = 3, 20


def write(name):
    from django.db import transaction

    from webapp.audit.actions import Action
    from webapp.audit.trail import record
    from webapp.studies.models import Study

    first, second = (Study.objects.get_or_create(uid=uid, quarantine_number=0)[0] for uid in "12")
    for turn in range(ROUNDS):
        held, other = (first, second) if turn % 2 else (second, first)
        with transaction.atomic():
            if turn % 3:  # a lock on the chain would be taken before the study's, and after it
                record(Action.VIEWED, name, other, detail="before")
            Study.objects.select_for_update().get(pk=held.pk)
            record(Action.EDITED, name, other)
            transaction.set_rollback(turn % 5 == 0)
            if name == "killed" and turn == ROUNDS // 2:
                os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    start_django()
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(write, [sys.argv[1]] * THREADS))
