from functools import cached_property
from typing import ClassVar

from django.db import models
from django.urls import reverse
from django.utils import timezone

from ml.findings import BundleIdentity
from webapp.jobs.base import JobQuerySet
from webapp.jobs.optional import OptionalJob
from webapp.studies.models import Report, Study


class KnownBundle(OptionalJob):
    """A bundle that scored a study here, or was added. Its job is a trial run."""

    digest = models.CharField(max_length=64, unique=True)
    name = models.TextField()
    version = models.TextField()
    architecture = models.CharField(max_length=16)
    manifest = models.TextField()
    card = models.TextField(blank=True)
    seen = models.TextField(blank=True)  # see ml.bundles.seen
    archive = models.FileField(blank=True)  # a zip; without it, only the rules are known
    passed_trial = models.BooleanField(default=False)
    known_since = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("bundle", args=[self.pk])

    @cached_property
    def identity(self) -> BundleIdentity:
        return BundleIdentity(**{name: getattr(self, name) for name in BundleIdentity.model_fields})

    @property
    def short_digest(self) -> str:
        return self.digest[:12]


class WorkersOwn(models.Model):
    """One row: the bundle on the disk of the analysis worker that reported last."""

    bundle = models.ForeignKey(KnownBundle, models.PROTECT, related_name="+")
    pinned = models.BooleanField()  # by CLEARLUMEN_BUNDLE

    def __str__(self) -> str:
        return f"workers' own bundle {self.pk}"


class Activation(models.Model):
    """A stack. The last counts, and rolling back removes it."""

    # None stands for the shipped bundle, whichever an upgrade makes that.
    bundle = models.ForeignKey(KnownBundle, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"activation {self.pk}"


class Comparison(models.Model):
    candidate = models.ForeignKey(KnownBundle, models.PROTECT, related_name="+")
    baseline = models.ForeignKey(KnownBundle, models.PROTECT, related_name="+")
    reports = models.ManyToManyField(Report, related_name="comparisons")
    trained_on = models.PositiveIntegerField()  # signed studies that were passed over for that
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"comparison {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("bundle-comparison", args=[self.pk])

    def predictions(self) -> models.QuerySet["Prediction"]:
        bundles = (self.baseline_id, self.candidate_id)
        return Prediction.objects.filter(report__comparisons=self, bundle__in=bundles)


class Prediction(OptionalJob):
    """What a bundle makes of a signed study. It is no result: nobody sees or receives it."""

    bundle = models.ForeignKey(KnownBundle, models.CASCADE, related_name="+")
    report = models.ForeignKey(Report, models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=16, blank=True)
    scores = models.JSONField(default=dict)
    rules = models.PositiveSmallIntegerField(default=1)  # see ml.findings.RULES

    class Meta:
        db_table = "bundles_reading"
        constraints = [models.UniqueConstraint(fields=["bundle", "report"], name="one_reading")]

    def __str__(self) -> str:
        return f"prediction {self.pk}"


class Reanalysis(OptionalJob):
    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    verdict_before = models.CharField(max_length=16, blank=True)
    verdict_after = models.CharField(max_length=16, blank=True)
    in_batch = models.BooleanField(default=True)  # or else a clinician asked, and is waiting

    claim_order = ("due_at", "-study_id")

    def __str__(self) -> str:
        return f"re-analysis of study {self.study_id}"


class _OfKind(models.Manager.from_queryset(JobQuerySet)):  # type: ignore[misc]
    def get_queryset(self) -> JobQuerySet:
        return super().get_queryset().filter(in_batch=self.model is BatchReanalysis)


class BatchReanalysis(Reanalysis):
    objects: ClassVar[_OfKind] = _OfKind()

    class Meta:
        proxy = True


class SingleReanalysis(Reanalysis):
    """It has its own handler, so that a clinician waits behind no batch, export or comparison."""

    objects: ClassVar[_OfKind] = _OfKind()

    class Meta:
        proxy = True
