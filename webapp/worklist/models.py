from django.conf import settings
from django.db import models


class Reviewer(models.Model):
    """The endoscopist that a user is. Without a row, every unsigned study is theirs to review."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    endoscopist = models.TextField()

    def __str__(self) -> str:
        return f"reviewer {self.pk}"
