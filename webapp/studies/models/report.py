from django.db import models
from django.utils import timezone

from webapp.studies.models.result import Result, WithFindings
from webapp.studies.models.study import Study


class Exclusion(models.TextChoices):
    RESECTION = "resection"
    INFLAMMATION = "inflammation", "Inflammatory bowel disease or stenosis"
    INCOMPLETE = "incomplete", "Incomplete procedure"
    DEFECTIVE = "defective", "Defective video"


class Report(WithFindings):
    """The findings as a clinician signed them. It never changes; `Study.report` names the last."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="reports")
    result = models.ForeignKey(Result, models.PROTECT, related_name="reports")
    version = models.PositiveIntegerField(default=1)
    signer = models.TextField()  # the user name
    signed_at = models.DateTimeField(default=timezone.now)
    exclusions = models.JSONField(default=list)
    report_uid = models.CharField(max_length=64, unique=True)
    dicom_files = models.JSONField()  # storage names: the PDF, and last the verified SR

    class Meta:
        ordering = ["version"]
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_version")]

    def __str__(self) -> str:
        return f"report {self.pk}"
