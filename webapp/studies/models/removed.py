from django.db import models

from webapp.studies.models.study import Instance, Study


class RemovedObject(models.Model):
    """A received object whose file is gone. The digest tells whether a new arrival is the same."""

    instance = models.OneToOneField(Instance, models.CASCADE, primary_key=True, related_name="+")
    study = models.ForeignKey(Study, models.CASCADE, related_name="removed_objects")
    pixel_digest = models.CharField(max_length=64, blank=True)  # blank: it could not be read

    class Meta:
        db_table = "operations_removedobject"

    def __str__(self) -> str:
        return f"removed instance {self.pk}"
