from typing import Self

from django.db import models
from django.utils import timezone

from webapp.jobs.base import Job
from webapp.peers.models import Peer, PeerJobQuerySet
from webapp.studies.models.report import Report
from webapp.studies.models.result import Result, WithDicomFiles


class Withdrawal(WithDicomFiles):
    """An SR which tells archives that what they hold of a study no longer stands."""

    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    dicom_files = models.JSONField(default=list)  # empty until it has been written

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"


class DeliveryQuerySet(PeerJobQuerySet["Delivery"]):
    def due(self) -> Self:
        """A peer gets the documents of one study in the order in which they were made.

        An automatic result waits until its study's sender has finished.
        """
        earlier = Delivery.objects.filter(
            peer=models.OuterRef("peer"),
            result__study=models.OuterRef("result__study"),
            pk__lt=models.OuterRef("pk"),
            outcome=Delivery.Outcome.PENDING,
            sent_at=None,
        )
        unsettled = {"report": None, "result__study__settles_at__gt": timezone.now()}
        return super().due().exclude(models.Exists(earlier)).exclude(**unsettled)

    def of(self, study: models.Model) -> Self:
        return self.filter(result__study=study)

    def unfinished(self) -> Self:
        return self.filter(outcome__in=[Delivery.Outcome.PENDING, Delivery.Outcome.FAILED])

    def sent_or_owed(self) -> Self:
        """All that a peer holds, is getting at this moment, or is yet to get."""
        is_owed = models.Q(outcome=Delivery.Outcome.PENDING) | models.Q(claimed_by__isnull=False)
        return self.filter(models.Q(was_sent=True) | is_owed)


class Delivery(Job):
    """One result owed to one peer."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SUPERSEDED = "superseded"
        CANCELLED = "cancelled"

    result = models.ForeignKey(Result, models.PROTECT, related_name="deliveries")
    # Set when what is owed is a signed report on that result.
    report = models.ForeignKey(Report, models.PROTECT, null=True, related_name="deliveries")
    # Set when what is owed is the withdrawal of that result or report.
    withdrawal = models.ForeignKey(Withdrawal, models.PROTECT, null=True, related_name="deliveries")
    peer = models.ForeignKey(Peer, models.PROTECT, related_name="deliveries")
    outcome = models.CharField(
        max_length=16, choices=Outcome, default=Outcome.PENDING, db_index=True
    )
    error = models.TextField(blank=True)
    owed_at = models.DateTimeField(default=timezone.now)
    refusals = models.PositiveIntegerField(default=0)  # an outage is not one
    peer_was_away = models.BooleanField(default=False)  # at the last attempt
    sent_at = models.DateTimeField(null=True)  # if it is still pending, it awaits commitment
    was_sent = models.BooleanField(default=False)  # ever, so the peer may hold it
    references = models.JSONField(default=list)  # SOP Class and Instance UID of what was sent
    transaction_root = models.CharField(max_length=64, blank=True, db_index=True)

    objects = DeliveryQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["result", "peer"],
                condition=models.Q(report=None, withdrawal=None),
                name="one_delivery",
            ),
            models.UniqueConstraint(
                fields=["report", "peer"],
                condition=models.Q(withdrawal=None),
                name="one_signed_delivery",
            ),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"

    @property
    def document(self) -> Withdrawal | Report | Result:
        return self.withdrawal or self.report or self.result

    def reschedule(self) -> None:
        super().reschedule()
        self.outcome, self.error, self.refusals = self.Outcome.PENDING, "", 0
        self.sent_at, self.transaction_root, self.peer_was_away = None, "", False
