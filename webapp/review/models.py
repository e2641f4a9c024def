from django.db import models

from webapp.studies.models import Result, Study
from webapp.studies.models.report import Corrected


class Draft(Corrected):
    """Corrections that are not signed yet. Everyone who opens the study shares them."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="draft")
    result = models.ForeignKey(Result, models.CASCADE, related_name="+")
    amendment_reason = models.TextField(blank=True)
    editor = models.TextField()  # the user name of whoever saved it last
    earlier_editors = models.JSONField(default=list)
    saved_at = models.DateTimeField(auto_now=True)
    page = models.CharField(max_length=32, blank=True)  # which open page saved it last,
    sequence = models.PositiveIntegerField(default=0)  # and with which of its requests

    def __str__(self) -> str:
        return f"draft {self.pk}"

    @property
    def editors(self) -> list[str]:
        return list(dict.fromkeys([*self.earlier_editors, self.editor]))
