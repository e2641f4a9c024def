from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A form that is being acted on, or has been. Whoever inserts the row acts."""

    digest = models.CharField(primary_key=True, max_length=64)  # of all that the form sent
    page = models.CharField(max_length=64, db_index=True)  # a digest of the page's CSRF token
    sent_at = models.DateTimeField(default=timezone.now)
    reply = models.TextField(blank=True)  # encrypted; empty until the view has returned

    def __str__(self) -> str:
        return f"submission {self.pk[:8]}"
