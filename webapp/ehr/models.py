from functools import cached_property

from django.db import models

from webapp.ehr.content import Content
from webapp.studies.models import Delivery


class Message(models.Model):
    """What one delivery to a hospital record says."""

    delivery = models.OneToOneField(Delivery, models.CASCADE, related_name="message")
    document_id = models.CharField(max_length=20, db_index=True)
    content_json = models.JSONField()
    fhir_patient = models.TextField(blank=True)  # the reference that it was filed under

    def __str__(self) -> str:
        return f"message {self.pk}"

    @cached_property
    def content(self) -> Content:
        return Content.model_validate(self.content_json)

    def earlier_versions(self) -> models.QuerySet["Message"]:
        same_document = Message.objects.filter(document_id=self.document_id)
        return same_document.filter(delivery__lt=self.delivery_id).order_by("delivery")
