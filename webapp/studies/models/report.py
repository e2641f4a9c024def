from functools import cached_property

from django.db import models
from django.utils import timezone

from ml.findings import Corrections
from webapp.studies.advice import ADVICE_OF_0_2, Advice, needs_repeat
from webapp.studies.models.result import Result, WithDicomFiles, WithFindings
from webapp.studies.models.study import Study


class Corrected(WithFindings):
    """A clinician's corrections, and the findings that follow from them."""

    corrections_json = models.JSONField(default=dict)

    class Meta:
        abstract = True

    @cached_property
    def corrections(self) -> Corrections:
        return Corrections.model_validate(self.corrections_json)


class Report(Corrected, WithDicomFiles):
    """The findings as a clinician signed them. `Study.report` names the last version.

    A trigger refuses any update. SQLite drops it with the table, so a migration that alters this
    model must create it again.
    """

    study = models.ForeignKey(Study, models.PROTECT, related_name="reports")
    result = models.ForeignKey(Result, models.PROTECT, related_name="reports")
    version = models.PositiveIntegerField(default=1)
    previous = models.OneToOneField("self", models.PROTECT, null=True, related_name="+")
    amendment_reason = models.TextField(blank=True)
    signer = models.TextField()  # the user name
    signer_name = models.TextField(blank=True)  # the full name, if the account had one
    signed_at = models.DateTimeField(default=timezone.now)
    exclusions = models.JSONField(default=list)  # values of ml.findings.Exclusion
    advice_json = models.JSONField(null=True)  # version 0.2 stored none
    report_uid = models.CharField(max_length=64, unique=True)
    dicom_files = models.JSONField()

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_version")]

    def __str__(self) -> str:
        return f"report {self.pk}"

    @property
    def pdf_file(self) -> str:
        return self.dicom_files[0] if self.dicom_files else ""

    @cached_property
    def advice(self) -> Advice:
        if self.advice_json is None:
            return Advice(text=ADVICE_OF_0_2 if needs_repeat(self.findings) else "")
        return Advice.model_validate(self.advice_json)

    @property
    def signed_by(self) -> str:
        return f"{self.signer_name} ({self.signer})" if self.signer_name else self.signer
