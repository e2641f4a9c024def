from django.db import models
from django.urls import reverse
from django.utils import timezone

from ml.findings import Indication
from webapp.jobs.base import Job
from webapp.peers.models import Peer
from webapp.studies.migrations._indexes import SQLiteIndex
from webapp.studies.search import SearchText

LISTED_BY = [
    "state",
    "procedure",
    "verdict",
    "urgency",
    "performed_on",
    "endoscopist",
    "search_text",
]
# The quality figures group by these, and read the others.
COUNTED_BY = ["unit", "endoscopist", "device", "regimen", "indication", "procedure", "bundle"]
_COUNTED = [
    *("performed_on", "state", "origin", "received_at", "delivered_at", "signed_at", "excluded"),
    *("verdict", "right", "transverse", "left", "whole", "located", "withdrawal_s"),
    *("automatic_verdict", "automatic_right", "automatic_transverse", "automatic_left"),
    *(
        "quarantine_number",
        "sigmoidoscopy",
        "gaps",
        "inspection_s",
        "automatic_whole",
        "incomplete",
    ),
]


def _list_index(name: str, *order: str) -> models.Index:
    """It holds all that the worklist filters by, so a deep page reads no other rows."""
    others = [field for field in LISTED_BY if field not in order]
    return models.Index(name=name, fields=[*order, "id", *others])


class State(models.TextChoices):
    RECEIVED = "received"
    ANALYSING = "analysing"
    ANALYSED = "analysed"
    DELIVERED = "delivered"
    SKIPPED = "skipped"
    FAILED = "failed"
    WITHDRAWN = "withdrawn"


# A study that is held apart may be a copy of the one that counts.
COUNTS_IN_RATES = models.Q(quarantine_number=0) & ~models.Q(state=State.WITHDRAWN)


class Origin(models.TextChoices):
    PUSHED = "pushed"
    UPLOADED = "uploaded"
    PULLED = "pulled"


class Urgency(models.IntegerChoices):
    """How much a study needs a clinician."""

    NONE = 0  # signed, or without a result
    ROUTINE = 1
    INADEQUATE = 2
    DOUBTFUL = 3  # borderline or indeterminate, or its signed report is outdated


class Summary(models.Model):
    """What lists and figures need of the findings, as columns. Only `summarise` writes them."""

    procedure = models.CharField(max_length=16, blank=True)
    urgency = models.PositiveSmallIntegerField(choices=Urgency, default=Urgency.NONE)
    # What counts: the signed report where there is one, and else the automatic result.
    verdict = models.CharField(max_length=16, blank=True)
    borderline = models.BooleanField(default=False)
    right = models.PositiveSmallIntegerField(null=True)
    transverse = models.PositiveSmallIntegerField(null=True)
    left = models.PositiveSmallIntegerField(null=True)
    whole = models.PositiveSmallIntegerField(null=True)  # the one score of all that was seen
    sigmoidoscopy = models.BooleanField(default=False)
    gaps = models.PositiveIntegerField(default=0)  # how many parts are known to be missing
    located = models.BooleanField(default=False)  # the cecum is known, or a capsule's landmarks
    withdrawal_s = models.FloatField(null=True)
    inspection_s = models.FloatField(null=True)
    excluded = models.BooleanField(default=False)
    incomplete = models.BooleanField(default=False)  # as the signer said, whatever the cause
    signed_at = models.DateTimeField(null=True)  # of the first version
    # The automatic result that was signed, and else the current one.
    automatic_verdict = models.CharField(max_length=16, blank=True)
    automatic_right = models.PositiveSmallIntegerField(null=True)
    automatic_transverse = models.PositiveSmallIntegerField(null=True)
    automatic_left = models.PositiveSmallIntegerField(null=True)
    automatic_whole = models.PositiveSmallIntegerField(null=True)
    rules = models.PositiveSmallIntegerField(null=True)  # the version that scored it
    bundle = models.TextField(blank=True)

    class Meta:
        abstract = True


class Study(Job, Summary):
    """Header text has no length limit here: devices exceed the standard's."""

    uid = models.CharField(max_length=64)
    # 0 for the study itself. Objects that contradict it are held apart under the same UID, from 1.
    quarantine_number = models.PositiveIntegerField(default=0, db_column="namesake")
    patient_id = models.TextField(blank=True)
    patient_id_issuer = models.TextField(blank=True)
    patient_name = models.TextField(blank=True)
    patient_birth_date = models.DateField(null=True)
    patient_sex = models.TextField(blank=True)
    former_patients = models.JSONField(default=list)  # whom it was filed under, before corrections
    accession_number = models.TextField(blank=True)
    study_date = models.DateField(null=True)
    description = models.TextField(blank=True)
    physician = models.TextField(blank=True)
    device = models.TextField(blank=True)

    search_text = SearchText(default="", editable=False)
    performed_on = models.DateField(default=timezone.localdate)  # the study date, or else receipt
    endoscopist = models.TextField(blank=True)  # `physician` as the site spells it, or imported
    unit = models.TextField(blank=True)
    regimen = models.TextField(blank=True)
    indication = models.CharField(max_length=16, default=Indication.UNKNOWN.value)

    origin = models.CharField(max_length=16, choices=Origin, default=Origin.PUSHED)
    backlog = models.BooleanField(default=False)  # it waits while today's studies are due
    progress = models.FloatField(default=0)  # of the analysis, from 0 to 1
    delivered_at = models.DateTimeField(null=True)  # the first time
    settles_at = models.DateTimeField(null=True)  # until then, its recordings may still change
    voided_at = models.DateTimeField(null=True)  # what was signed before is never sent again
    video_removed_at = models.DateTimeField(null=True)
    received_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State, default=State.RECEIVED, db_index=True)
    reason = models.TextField(blank=True)  # why it is skipped, failed, withdrawn or waiting
    recipients = models.ManyToManyField(Peer, related_name="+")
    result = models.OneToOneField("Result", models.PROTECT, null=True, related_name="+")
    report = models.OneToOneField("Report", models.PROTECT, null=True, related_name="+")

    claim_order = ("backlog", "due_at")

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["patient_id"]),
            models.Index(fields=["accession_number"]),
            _list_index("list_by_arrival"),
            _list_index("list_by_urgency", "urgency"),
            _list_index("list_by_date", "performed_on"),
            _list_index("list_by_patient", "search_text"),
            _list_index("list_by_endoscopist", "endoscopist"),
            SQLiteIndex(name="quality_figures", fields=[*COUNTED_BY, *_COUNTED]),
        ]
        constraints = [
            models.UniqueConstraint(fields=["uid", "quarantine_number"], name="one_study_per_uid")
        ]

    def __str__(self) -> str:
        return f"study {self.pk}"  # fit for logs: it names no patient

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.pk])

    @property
    def total(self) -> int | None:
        if self.right is None or self.transverse is None or self.left is None:
            return None
        return self.right + self.transverse + self.left

    @property
    def indication_label(self) -> str:
        return Indication(self.indication).label

    @property
    def in_progress(self) -> bool:
        return self.state in (State.RECEIVED, State.ANALYSING)

    @property
    def is_withdrawn(self) -> bool:
        return self.state == State.WITHDRAWN

    @property
    def report_is_void(self) -> bool:
        """It was signed before the patient was corrected, or the study withdrawn."""
        return bool(self.report and self.voided_at and self.report.signed_at < self.voided_at)

    @property
    def report_is_outdated(self) -> bool:
        """The signed report no longer covers the study, and has to be amended."""
        if self.report is None:
            return False
        if self.report_is_void:
            return True
        signed, current = self.report.result, self.result
        if current is None:  # unless it was signed again, in the knowledge of that
            return self.report.signed_at < (self.settles_at or timezone.now())
        return (
            current.source_uids != signed.source_uids
            or current.findings.gaps != signed.findings.gaps
        )


class Instance(models.Model):
    """A DICOM object as we received it."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="instances")
    uid = models.CharField(max_length=64, db_index=True)
    kind = models.CharField(max_length=16)
    file = models.FileField()
    outputs_file = models.FileField(
        blank=True
    )  # of a recording that was analysed; see ml.pipeline.outputs
    size = models.PositiveBigIntegerField()
    received_at = models.DateTimeField(default=timezone.now)
    damaged = models.BooleanField(default=False)  # the last analysis could not read all of it
    replaced = models.BooleanField(default=False)  # by a mended copy

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "uid"], condition=models.Q(replaced=False), name="one_current_copy"
            )
        ]

    def __str__(self) -> str:
        return f"instance {self.pk}"
