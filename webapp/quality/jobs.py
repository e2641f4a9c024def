from datetime import timedelta

from django.utils import timezone

from webapp.jobs.registry import PeriodicTask
from webapp.quality.models import Preview

PREVIEW_LIFE = timedelta(hours=12)


def forget_old_previews() -> None:
    Preview.objects.filter(created_at__lt=timezone.now() - PREVIEW_LIFE).delete()


PERIODIC_TASKS = [PeriodicTask(timedelta(hours=1), forget_old_previews)]
