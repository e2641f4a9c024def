from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone


class TargetSettings(models.Model):
    """One row at most."""

    adequate_percent = models.FloatField(
        "adequate preparation, at least (%)",
        default=90,
        validators=[MinValueValidator(50), MaxValueValidator(99.9)],
    )
    adequate_guideline = models.CharField(
        "guideline for preparation", max_length=100, default="ESGE 2017"
    )
    intubation_percent = models.FloatField(
        "cecal intubation, at least (%)",
        default=90,
        validators=[MinValueValidator(50), MaxValueValidator(99.9)],
    )
    intubation_guideline = models.CharField(
        "guideline for cecal intubation", max_length=100, default="ESGE 2017"
    )
    withdrawal_minutes = models.FloatField(
        "mean withdrawal time, at least (minutes)",
        default=6,
        validators=[MinValueValidator(1), MaxValueValidator(30)],
    )
    withdrawal_guideline = models.CharField(
        "guideline for withdrawal time", max_length=100, default="ESGE 2017"
    )
    minimum_cases = models.PositiveIntegerField(
        "fewest cases to judge",
        default=100,
        # Below this, the funnel's normal approximation would flag people by chance.
        validators=[MinValueValidator(30), MaxValueValidator(100_000)],
        help_text="Nobody is flagged on fewer. At 100, an observed 90% means 83% to 94%.",
    )

    def __str__(self) -> str:
        return "quality targets"

    @classmethod
    def current(cls) -> "TargetSettings":
        return cls.objects.first() or cls(pk=1)


class Merge(models.Model):
    """A spelling that was merged into a name, with all that it takes to undo that."""

    spelling = models.TextField()
    name = models.TextField()
    earlier_spellings = models.JSONField()  # those that had been merged into `spelling`
    study_ids = models.JSONField()
    newest_study_id = models.BigIntegerField()
    merged_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"merge {self.pk}"


class ImportedSpelling(models.Model):
    """The endoscopist as the last import named them, before any merge. It outranks the header."""

    study = models.OneToOneField("studies.Study", models.CASCADE, related_name="+")
    text = models.TextField()

    def __str__(self) -> str:
        return f"imported spelling {self.pk}"


class Preview(models.Model):
    """An import that waits for its author's word."""

    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    lines = models.JSONField()  # see webapp.quality.imports.plan.Line

    def __str__(self) -> str:
        return f"preview {self.pk}"
