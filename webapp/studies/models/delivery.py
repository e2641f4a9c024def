from datetime import datetime
from typing import NamedTuple, Self

from django.db import models
from django.utils import timezone

from webapp.jobs.base import Job
from webapp.peers.models import Destination, Peer, PeerJobQuerySet, Recipient
from webapp.studies.models.report import Report
from webapp.studies.models.result import Result, WithDicomFiles


class Withdrawal(WithDicomFiles):
    """An SR which tells archives that what they hold of a study no longer stands."""

    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    dicom_files = models.JSONField(default=list)  # empty until it has been written

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"


class Backlog(NamedTuple):
    waiting: int = 0
    uncommitted: int = 0
    failed: int = 0
    oldest: datetime | None = None
    oldest_pending: datetime | None = None


class DeliveryQuerySet(PeerJobQuerySet["Delivery"]):
    recipient_fields = ("peer", "destination")

    def due(self) -> Self:
        """A recipient gets the documents of one study in the order in which they were made.

        An automatic result waits until its study's sender has finished.
        """
        earlier = Delivery.objects.filter(
            models.Q(peer=models.OuterRef("peer"))
            | models.Q(destination=models.OuterRef("destination")),
            result__study=models.OuterRef("result__study"),
            pk__lt=models.OuterRef("pk"),
            outcome=Delivery.Outcome.PENDING,
            sent_at=None,
        )
        unsettled = {"report": None, "result__study__settles_at__gt": timezone.now()}
        return super().due().exclude(models.Exists(earlier)).exclude(**unsettled)

    def of(self, study: models.Model) -> Self:
        return self.filter(result__study=study)

    def to(self, recipient: Recipient) -> Self:
        return self.filter(**{"peer" if isinstance(recipient, Peer) else "destination": recipient})

    def to_archives(self) -> Self:
        return self.filter(destination=None)

    def backlog(self) -> dict[Recipient, Backlog]:
        """Of each recipient that has one."""
        pending = models.Q(outcome=Delivery.Outcome.PENDING)
        tallies = (
            self.unfinished()
            .values_list("peer", "destination")
            .annotate(
                waiting=models.Count("pk", filter=pending & models.Q(sent_at=None)),
                uncommitted=models.Count("pk", filter=pending & models.Q(sent_at__isnull=False)),
                failed=models.Count("pk", filter=~pending),
                oldest=models.Min("queued_at"),
                oldest_pending=models.Min("queued_at", filter=pending),
            )
        )
        peers, destinations = Peer.objects.in_bulk(), Destination.objects.in_bulk()
        return {
            peers[peer] if peer else destinations[destination]: Backlog(*tally)
            for peer, destination, *tally in tallies
        }

    def unfinished(self) -> Self:
        return self.filter(outcome__in=[Delivery.Outcome.PENDING, Delivery.Outcome.FAILED])

    def sent_or_pending(self) -> Self:
        """All that a recipient holds, is getting at this moment, or is yet to get."""
        is_pending = models.Q(outcome=Delivery.Outcome.PENDING) | models.Q(claimed_by__isnull=False)
        return self.filter(models.Q(was_sent=True) | is_pending)


class Delivery(Job):
    """One document for one recipient: a peer, or else a hospital record."""

    class Outcome(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SUPERSEDED = "superseded"
        CANCELLED = "cancelled"

    result = models.ForeignKey(Result, models.PROTECT, related_name="deliveries")
    # Set when the document is a signed report on that result.
    report = models.ForeignKey(Report, models.PROTECT, null=True, related_name="deliveries")
    # Set when the document is the withdrawal of that result or report.
    withdrawal = models.ForeignKey(Withdrawal, models.PROTECT, null=True, related_name="deliveries")
    peer = models.ForeignKey(Peer, models.PROTECT, null=True, related_name="deliveries")
    destination = models.ForeignKey(
        Destination, models.PROTECT, null=True, related_name="deliveries"
    )
    outcome = models.CharField(
        max_length=16, choices=Outcome, default=Outcome.PENDING, db_index=True
    )
    error = models.TextField(blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    refusals = models.PositiveIntegerField(default=0)  # an outage is not one
    peer_was_away = models.BooleanField(default=False)  # at the last attempt
    sent_at = models.DateTimeField(null=True)  # if it is still pending, it awaits commitment
    was_sent = models.BooleanField(default=False)  # ever, so the recipient may hold it
    references = models.JSONField(default=list)  # SOP Class and Instance UID of what was sent
    transaction_root = models.CharField(max_length=64, blank=True, db_index=True)

    objects = DeliveryQuerySet.as_manager()  # type: ignore[misc]

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(peer=None) ^ models.Q(destination=None), name="one_recipient"
            ),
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
    def recipient(self) -> Recipient:
        recipient = self.peer or self.destination
        assert recipient
        return recipient

    @property
    def archive(self) -> Peer:
        """For code that only deliveries to archives reach."""
        assert self.peer
        return self.peer

    @property
    def document(self) -> Withdrawal | Report | Result:
        return self.withdrawal or self.report or self.result

    def reschedule(self) -> None:
        super().reschedule()
        self.outcome, self.error, self.refusals = self.Outcome.PENDING, "", 0
        self.sent_at, self.transaction_root, self.peer_was_away = None, "", False
