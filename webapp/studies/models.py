from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from ml.findings import FINDINGS, Findings
from ml.track import Track
from webapp.peers.models import Peer
from webapp.studies.work import Work


class State(models.TextChoices):
    RECEIVED = "received"
    ANALYSING = "analysing"
    ANALYSED = "analysed"
    DELIVERED = "delivered"
    SKIPPED = "skipped"
    FAILED = "failed"


class Study(Work):
    """Header text has no length limit here: devices exceed the standard's."""

    uid = models.CharField(max_length=64)
    # 0 for the study itself. Objects that contradict it are held apart under the same UID, from 1.
    namesake = models.PositiveIntegerField(default=0)
    patient_id = models.TextField(blank=True)
    patient_id_issuer = models.TextField(blank=True)
    patient_name = models.TextField(blank=True)
    patient_birth_date = models.DateField(null=True)
    patient_sex = models.TextField(blank=True)
    accession_number = models.TextField(blank=True)
    study_date = models.DateField(null=True)
    description = models.TextField(blank=True)
    physician = models.TextField(blank=True)
    device = models.TextField(blank=True)

    received_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State, default=State.RECEIVED, db_index=True)
    reason = models.TextField(blank=True)  # why it is skipped, failed or waiting
    recipients = models.ManyToManyField(Peer, related_name="+")
    result = models.OneToOneField("Result", models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["uid", "namesake"], name="one_study_per_uid")
        ]

    def __str__(self) -> str:
        return f"study {self.pk}"  # fit for logs: it names no patient

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def in_progress(self) -> bool:
        return self.state in (State.RECEIVED, State.ANALYSING)


class Instance(models.Model):
    """A DICOM object as we received it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="instances")
    uid = models.CharField(max_length=64)
    kind = models.CharField(max_length=16)
    file = models.FileField()
    size = models.PositiveBigIntegerField()
    received_at = models.DateTimeField(default=timezone.now)
    replaced = models.BooleanField(default=False)  # by another copy, after the study failed

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "uid"], condition=models.Q(replaced=False), name="one_current_copy"
            )
        ]

    def __str__(self) -> str:
        return f"instance {self.pk}"


class Result(models.Model):
    """One analysis of a study. It never changes; `Study.result` names the current one."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="results")
    created_at = models.DateTimeField(default=timezone.now)
    procedure = models.CharField(max_length=16)
    verdict = models.CharField(max_length=16, db_index=True)
    findings_json = models.JSONField()
    source_uids = models.JSONField()  # the recordings, in the order that the track counts them
    track_file = models.FileField()
    report_uid = models.CharField(max_length=64, unique=True)
    dicom_files = models.JSONField()  # storage names, in the order to send: the report is last

    def __str__(self) -> str:
        return f"result {self.pk}"

    @cached_property
    def findings(self) -> Findings:
        return FINDINGS.validate_python(self.findings_json)

    def load_track(self) -> Track:
        with self.track_file.open("rb") as file:
            return Track.load(file)  # type: ignore[arg-type]


class KeyPicture(models.Model):
    """A key frame as the portal shows it."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="key_pictures")
    time_s = models.FloatField()
    segment = models.CharField(max_length=16, blank=True)
    score = models.PositiveSmallIntegerField()
    visibility = models.FloatField()
    picture = models.FileField()
    overlay = models.FileField()

    class Meta:
        ordering = ["time_s"]

    def __str__(self) -> str:
        return f"key picture {self.pk}"


class Delivery(Work):
    """One result owed to one peer."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SUPERSEDED = "superseded"

    result = models.ForeignKey(Result, models.PROTECT, related_name="deliveries")
    peer = models.ForeignKey(Peer, models.PROTECT, related_name="deliveries")
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.PENDING)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "peer"], name="one_delivery")]

    def __str__(self) -> str:
        return f"delivery {self.pk}"
