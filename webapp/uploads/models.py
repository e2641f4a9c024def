from django.db import models
from django.utils import timezone

from webapp.jobs.base import Job
from webapp.studies.models import Instance, Study


class Stage(models.TextChoices):
    RECEIVING = "receiving"
    FILING = "filing"
    FILED = "filed"
    FAILED = "failed"


class Batch(models.Model):
    """The plain videos of one procedure. One that comes alone is a batch too."""

    key = models.CharField(max_length=64, unique=True)  # a digest of the details
    details = models.JSONField()  # the StudyDetails, from which its study's UID follows
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="batches")
    begun_at = models.DateTimeField(default=timezone.now)
    # Set when its videos went to an earlier batch, which lacked some.
    completes = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return f"batch {self.pk}"


class BatchVideo(models.Model):
    """A video that a batch should have. It has no name until its upload has begun."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="videos")
    number = models.PositiveIntegerField()
    name = models.TextField(blank=True)
    size = models.PositiveBigIntegerField(default=0)
    head = models.CharField(max_length=64, blank=True)  # a digest of its first bytes, if known
    digest = models.CharField(max_length=64, blank=True)  # of all of it, once it is filed
    instance = models.ForeignKey(Instance, models.SET_NULL, null=True, related_name="+")
    failure = models.TextField(blank=True)

    class Meta:
        ordering = ["number", "id"]

    def __str__(self) -> str:
        return f"batch video {self.pk}"

    @property
    def is_lacking(self) -> bool:
        return self.instance is None or self.instance.damaged

    @property
    def is_awaited(self) -> bool:
        return not (self.instance_id or self.failure)


class Upload(Job):
    """One file. Any portal may take its next part, and any delivery worker may file it."""

    sender = models.TextField(db_index=True)  # the user name
    address = models.TextField()
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0)
    details = models.JSONField(null=True)  # the StudyDetails of a plain video, until it is filed
    video = models.ForeignKey(BatchVideo, models.SET_NULL, null=True, related_name="uploads")
    stage = models.CharField(max_length=16, choices=Stage, default=Stage.RECEIVING)
    reason = models.TextField(blank=True)
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="+")
    touched_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"upload {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.stage in (Stage.RECEIVING, Stage.FILING)


class UploadPart(models.Model):
    upload = models.ForeignKey(Upload, models.PROTECT, related_name="parts")
    offset = models.PositiveBigIntegerField()
    file = models.FileField()

    class Meta:
        db_table = "uploads_part"
        ordering = ["offset"]

    def __str__(self) -> str:
        return f"part {self.pk}"
