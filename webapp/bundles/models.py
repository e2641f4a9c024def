from functools import cached_property

from django.db import models
from django.utils import timezone

from ml.findings import BundleIdentity


class KnownBundle(models.Model):
    """A bundle that scored a study here, or that was added. Results need it for good."""

    digest = models.CharField(max_length=64, unique=True)
    name = models.TextField()
    version = models.TextField()
    architecture = models.CharField(max_length=16)
    manifest = models.TextField()
    card = models.TextField(blank=True)
    known_since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def identity(self) -> BundleIdentity:
        return BundleIdentity.model_validate(self, from_attributes=True)
