from django.db import models

from webapp.studies.models.study import Origin


class KnownGap(models.Model):
    """A recording that an upload or an archive has announced, and that is not here.

    It may be known before the first object of its study has come.
    """

    study_uid = models.CharField(max_length=64, db_index=True)
    origin = models.CharField(max_length=16, choices=Origin)
    number = models.PositiveIntegerField(null=True)  # the Instance Number of an uploaded video
    instance_uid = models.CharField(max_length=64, blank=True)  # its arrival closes the gap
    cause = models.TextField()

    class Meta:
        ordering = ["number", "cause"]

    def __str__(self) -> str:
        return f"known gap {self.pk}"
