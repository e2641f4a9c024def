from django.db import models
from django.utils import timezone

from webapp.storage.erasure import Erasure  # noqa: F401 (Django loads it with this app)
from webapp.studies.models import Study


class Policy(models.Model):
    """One row: how long video is kept."""

    days = models.PositiveIntegerField(null=True)  # null: for ever
    uploads = models.BooleanField(default=False)  # whether uploaded video goes too
    changed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"keep video for {self.days} days" if self.days else "keep video for ever"

    @classmethod
    def current(cls) -> "Policy":
        return cls.objects.first() or cls(pk=1)


class Promise(models.Model):
    """We have committed to storing this study's video, so its sender may have no copy left."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="promise")

    def __str__(self) -> str:
        return f"promise for study {self.pk}"


class LastBackup(models.Model):
    """One row. The trail says only that a backup began, so that the backup holds every entry."""

    ended_at = models.DateTimeField()

    def __str__(self) -> str:
        return "last backup"
