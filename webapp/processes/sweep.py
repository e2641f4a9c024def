"""Put back in the queue what a worker took and did not finish."""

from datetime import timedelta

from django.utils import timezone

from webapp.processes.duties import duties

TIME_LIMIT = timedelta(hours=4)  # well above a long capsule recording with the `paper` networks


class OverdueError(Exception):
    """A thread that hangs in a decoder cannot be stopped, so its process has to end."""


def recover_abandoned_work() -> None:
    for duty in duties():
        for row in duty.rows.objects.abandoned():
            duty.recover(row)


def hand_back_work() -> None:
    for duty in duties():
        for row in duty.rows.objects.mine():
            duty.hand_back(row)


def check_time_limit() -> None:
    for duty in duties():
        late = duty.rows.objects.mine().filter(claimed_at__lt=timezone.now() - TIME_LIMIT)
        if overdue := late.first():
            raise OverdueError(f"{overdue} has taken longer than {TIME_LIMIT}")
