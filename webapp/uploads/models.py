from django.db import models
from django.utils import timezone

from webapp.studies.models import Study
from webapp.studies.work import Work


class Stage(models.TextChoices):
    RECEIVING = "receiving"
    FILING = "filing"
    FILED = "filed"
    FAILED = "failed"


class Upload(Work):
    """One file. Any portal may take its next part, and any delivery worker may file it."""

    sender = models.TextField(db_index=True)  # the user name
    address = models.TextField()
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0)
    details = models.JSONField(null=True)  # the StudyDetails of a plain video, until it is filed
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.RECEIVING)
    reason = models.TextField(blank=True)
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="+")
    touched_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"upload {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.stage in (Stage.RECEIVING, Stage.FILING)


class Part(models.Model):
    upload = models.ForeignKey(Upload, models.PROTECT, related_name="parts")
    offset = models.PositiveBigIntegerField()
    file = models.FileField()

    class Meta:
        ordering = ["offset"]

    def __str__(self) -> str:
        return f"part {self.pk}"
