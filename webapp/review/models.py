from django.db import models

from webapp.studies.models import Result, Study
from webapp.studies.models.report import Corrected


class Draft(Corrected):
    """Corrections that are not signed yet. Everyone who opens the study shares them."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="draft")
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    editor = models.TextField()  # the user name
    saved_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"draft {self.pk}"
