from django.db import models
from django.utils import timezone

from webapp.jobs.base import Job
from webapp.studies.models import Instance


class Playback(Job):
    """How one recording is played. It and its survey can always be made again."""

    instance = models.OneToOneField(Instance, models.CASCADE, related_name="playback")
    survey_file = models.FileField(blank=True)
    is_direct = models.BooleanField(default=False)
    copy_file = models.FileField(blank=True)  # left by version 0.2, and soon removed
    failure = models.TextField(blank=True)
    used_at = models.DateTimeField(default=timezone.now, db_index=True)

    claim_order = ("-used_at",)  # whoever opened a study last is still looking at it

    def __str__(self) -> str:
        return f"playback {self.pk}"
