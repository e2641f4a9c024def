from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from ml.findings import FINDINGS, Findings
from ml.track import Track
from webapp.studies.models.study import Study


class WithFindings(models.Model):
    findings_json = models.JSONField()

    class Meta:
        abstract = True

    @cached_property
    def findings(self) -> Findings:
        return FINDINGS.validate_python(self.findings_json)


class WithDicomFiles(models.Model):
    """Its `dicom_files` are storage names in the order to send: the SR follows what it cites."""

    dicom_files: Any

    class Meta:
        abstract = True

    @property
    def sr_file(self) -> str:
        return self.dicom_files[-1] if self.dicom_files else ""

    @property
    def evidence_files(self) -> list[str]:
        """A result's key images and SEG, or a report's PDF."""
        return self.dicom_files[:-1]


class Result(WithFindings, WithDicomFiles):
    """One analysis of a study. It never changes; `Study.result` names the current one."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="results")
    created_at = models.DateTimeField(default=timezone.now)
    procedure = models.CharField(max_length=16)
    verdict = models.CharField(max_length=16, db_index=True)
    source_uids = models.JSONField()  # the recordings, in the order that the track counts them
    track_file = models.FileField()
    masks_file = models.FileField(blank=True)  # see ml.pipeline.masks; not every result has one
    reanalysis = models.BooleanField(default=False)
    report_uid = models.CharField(max_length=64, unique=True)
    dicom_files = models.JSONField()

    def __str__(self) -> str:
        return f"result {self.pk}"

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
