from typing import Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.jobs.base import Job
from webapp.peers.models import Peer, PeerJobQuerySet


class PullQuerySet(PeerJobQuerySet["Pull"]):
    def due(self) -> Self:
        return super().due().filter(state=Pull.State.RUNNING)


class Pull(Job):
    """The studies of some days, from one archive. Each claim searches a week or fetches a study."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        FAILED = "failed"
        CANCELLED = "cancelled"
        DONE = "done"

    UNENDED = (State.RUNNING, State.PAUSED)

    peer = models.ForeignKey(Peer, models.PROTECT, related_name="pulls")
    first_day = models.DateField()
    last_day = models.DateField()
    modalities = models.JSONField()
    description = models.TextField(blank=True)  # what the Study Description must contain

    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    reason = models.TextField(blank=True)  # why it has failed or waits
    days_searched = models.PositiveIntegerField(default=0)
    doubtful_days = models.JSONField(default=list)  # on which the archive may have more studies
    started_by = models.TextField()
    started_at = models.DateTimeField(default=timezone.now)

    objects = PullQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"pull {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("pull", args=[self.pk])

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    @property
    def is_searching(self) -> bool:
        return self.days_searched < self.days


class PulledStudy(models.Model):
    """A study that a search has found. It holds nothing about the patient."""

    class State(models.TextChoices):
        WAITING = "waiting"
        FETCHED = "fetched"
        PRESENT = "present", "Already here"
        EMPTY = "empty", "Without images"
        FAILED = "failed"

    pull = models.ForeignKey(Pull, models.CASCADE, related_name="studies")
    uid = models.CharField(max_length=64, db_index=True)
    day = models.DateField(null=True)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    asked_at = models.DateTimeField(null=True)
    arrived = models.PositiveIntegerField(default=0)  # objects of the series that was asked for

    class Meta:
        indexes = [models.Index(fields=["pull", "state", "due_at"])]
        constraints = [models.UniqueConstraint(fields=["pull", "uid"], name="one_study_per_pull")]

    def __str__(self) -> str:
        return f"pulled study {self.pk}"


class AwaitedSeries(models.Model):
    """A series that a pull has set out to fetch. The row goes once all of it has come."""

    study_uid = models.CharField(max_length=64, db_index=True)
    uid = models.TextField()
    recording_uids = models.JSONField()  # of the objects that were not here, and may be scored
    count = models.PositiveIntegerField(null=True)  # of its objects, if not all are listed

    def __str__(self) -> str:
        return f"awaited series {self.pk}"
