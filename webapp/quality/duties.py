from datetime import timedelta

from django.utils import timezone

from webapp.processes.duties import Routine
from webapp.quality.models import Preview

PREVIEW_LIFE = timedelta(hours=12)


def forget_old_previews() -> None:
    Preview.objects.filter(created_at__lt=timezone.now() - PREVIEW_LIFE).delete()


ROUTINES = [Routine(timedelta(hours=1), forget_old_previews)]
