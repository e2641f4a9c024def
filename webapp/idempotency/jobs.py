from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from webapp.idempotency.models import Submission
from webapp.jobs.registry import PeriodicTask


def forget_old_submissions() -> None:
    """No session lasts longer, and a page cannot be sent from another."""
    oldest = timezone.now() - timedelta(hours=settings.ENVIRONMENT.session_hours)
    Submission.objects.filter(sent_at__lt=oldest).delete()


PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), forget_old_submissions)]
