from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from webapp.audit.actions import action_choices


class Event(models.Model):
    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=32, choices=action_choices)
    actor = models.TextField()  # a name, not a link: the trail outlives users and peers
    address = models.TextField(blank=True)
    study = models.ForeignKey("studies.Study", models.PROTECT, null=True, related_name="events")
    detail = models.TextField(blank=True)
    old = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    new = models.JSONField(null=True, encoder=DjangoJSONEncoder)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["action", "at"])]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
