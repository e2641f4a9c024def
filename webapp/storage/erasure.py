"""A transaction lists the files to erase, and they go after it. So a kill loses nothing."""

from django.db import models

from webapp.storage.backend import backend


class Erasure(models.Model):
    """A stored file that no other row names any more. This one goes once the file has."""

    name = models.TextField()

    class Meta:
        app_label = "operations"  # its table and migration are stored under this name

    def __str__(self) -> str:
        return f"erasure {self.pk}"


def erase_files() -> None:
    while erasures := dict(Erasure.objects.values_list("pk", "name")[:500]):
        for name in erasures.values():
            backend.purge(name)
        Erasure.objects.filter(pk__in=erasures).delete()
