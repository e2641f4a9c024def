import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.jobs.optional import OptionalJob
from webapp.studies.models import Result, Study


class PseudonymKey(models.Model):
    """One row. Not the site's secret key, which may be changed: old bundles' keys must match."""

    secret = models.CharField(max_length=64, default=secrets.token_hex)

    def __str__(self) -> str:
        return "pseudonym key"


class Sampling(OptionalJob):
    """The choosing of pictures from one study."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="sampling")

    class Meta:
        db_table = "labelling_harvest"

    def __str__(self) -> str:
        return f"pictures of study {self.study_id}"


class Still(OptionalJob):
    """Its job is a search for text, which those that version 0.2 stored still need."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="stills")
    procedure = models.CharField(max_length=16)
    file = models.FileField()

    def __str__(self) -> str:
        return f"still {self.pk}"


class Question(models.Model):
    still = models.ForeignKey(Still, models.CASCADE, related_name="questions")
    kind = models.CharField(max_length=16)  # a key of scales.KINDS
    box = models.JSONField(null=True)  # of a patch: left, top, right, bottom
    doubt = models.FloatField()  # the model's, from 0 to 1
    offered_to = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    offered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["kind", "-doubt"])]

    def __str__(self) -> str:
        return f"question {self.pk}"


class Answer(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="answers")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    value = models.CharField(max_length=16, db_index=True)
    given_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "user"], name="one_answer")]

    def __str__(self) -> str:
        return f"answer {self.pk}"


class Round(models.Model):
    """Several readers score the same clips. No score is shown before it is closed."""

    title = models.CharField(max_length=80)
    procedure = models.CharField(max_length=16)
    readers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="rounds")
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"blinded round {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.pk])


class Clip(OptionalJob):
    round = models.ForeignKey(Round, models.CASCADE, related_name="clips")
    result = models.ForeignKey(Result, models.CASCADE, related_name="clips")
    segment = models.CharField(max_length=16, blank=True)  # of a colonoscopy
    camera = models.PositiveSmallIntegerField(null=True)  # of a capsule
    start_s = models.FloatField()
    end_s = models.FloatField()
    file = models.FileField(blank=True)

    claim_order = ("due_at", "id")

    def __str__(self) -> str:
        return f"clip {self.pk}"


class Score(models.Model):
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="scores")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    value = models.PositiveSmallIntegerField(null=True)  # None: cannot tell

    class Meta:
        constraints = [models.UniqueConstraint(fields=["clip", "reader"], name="one_score")]

    def __str__(self) -> str:
        return f"score {self.pk}"


class Export(models.Model):
    """The site has one at a time."""

    videos = models.BooleanField()
    asked_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"export {self.pk}"


class ExportPart(OptionalJob):
    """One study's share, so that a new study never waits for more than that."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="parts")
    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    file = models.FileField(blank=True)  # a zip of its pictures and videos
    size = models.PositiveBigIntegerField(default=0)
    rows = models.JSONField(default=dict)  # by sheet

    def __str__(self) -> str:
        return f"export of study {self.study_id}"
