from django.db import models

from webapp.peers.models import Peer
from webapp.studies.models.report import Report
from webapp.studies.models.result import Result
from webapp.studies.work import Work


class Delivery(Work):
    """One result owed to one peer."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SUPERSEDED = "superseded"

    result = models.ForeignKey(Result, models.PROTECT, related_name="deliveries")
    # Set when what is owed is a signed report on that result.
    report = models.ForeignKey(Report, models.PROTECT, null=True, related_name="deliveries")
    peer = models.ForeignKey(Peer, models.PROTECT, related_name="deliveries")
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.PENDING)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["result", "peer"], condition=models.Q(report=None), name="one_delivery"
            ),
            models.UniqueConstraint(fields=["report", "peer"], name="one_signed_delivery"),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"
