"""Put back in the queue what a worker took and did not finish."""

from datetime import timedelta

from django.utils import timezone

from webapp.studies import delivery, outcomes
from webapp.studies.models import Delivery, Study

TIME_LIMIT = timedelta(hours=4)  # well above a long capsule recording with the `paper` networks


class OverdueError(Exception):
    """A thread that hangs in a decoder cannot be stopped, so its process has to end."""


def recover_abandoned_work() -> None:
    for study in Study.objects.abandoned():
        outcomes.try_again(study, "The worker died or hung during the analysis.")
    for owed in Delivery.objects.abandoned():
        delivery.postpone(owed, "the worker died while sending", delivery.ATTEMPTS_WHILE_AWAY)


def hand_back_work() -> None:
    for study in Study.objects.mine():
        outcomes.hand_back(study)
    for owed in Delivery.objects.mine():
        delivery.hand_back(owed)


def check_time_limit() -> None:
    for rows in (Study.objects.mine(), Delivery.objects.mine()):
        if overdue := rows.filter(claimed_at__lt=timezone.now() - TIME_LIMIT).first():
            raise OverdueError(f"{overdue} has taken longer than {TIME_LIMIT}")
