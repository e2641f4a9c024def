from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from webapp.idempotency.models import Submission
from webapp.processes.duties import Routine


def forget_old_submissions() -> None:
    """No session lasts longer, and a page cannot be sent from another."""
    oldest = timezone.now() - timedelta(hours=settings.LIMITS.session_hours)
    Submission.objects.filter(sent_at__lt=oldest).delete()


ROUTINES = [Routine(timedelta(hours=1), forget_old_submissions)]
