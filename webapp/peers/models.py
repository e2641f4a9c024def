from functools import partial
from typing import Self
from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils import timezone

from webapp.jobs.base import Job, JobQuerySet, Row
from webapp.peers.addresses import covers
from webapp.peers.options import AccessionField, DeliverBy, Protocol, PullBy, ResultKind, Results


class Peer(models.Model):
    ae_title = models.CharField("AE title", max_length=16, unique=True)
    host = models.TextField()
    port = models.PositiveIntegerField(null=True)  # null: it only sends, or speaks only DICOMweb
    allow_from = models.JSONField(default=list)  # hosts and networks, besides `host`
    active = models.BooleanField(default=True)  # a removed peer stays, for the studies that it sent

    tls = models.BooleanField(default=False)
    certificate_name = models.TextField(blank=True)  # if it is not `host`

    url = models.TextField(blank=True)  # of its DICOMweb service
    username = models.TextField(blank=True)
    secret = models.TextField(blank=True)  # what we show to that service, sealed
    token_hash = models.CharField(max_length=64, blank=True)  # of what it shows to ours

    results = models.CharField(max_length=8, choices=Results, default=Results.OWN)
    forward_to = models.ManyToManyField("self", symmetrical=False, related_name="forwarded_by")
    unsigned = models.BooleanField(default=True)
    kinds = models.JSONField(default=partial(list, ResultKind.values))
    deliver_by = models.CharField(max_length=8, choices=DeliverBy, default=DeliverBy.STORE)
    commitment = models.BooleanField(default=False)
    pull_by = models.CharField(max_length=8, choices=PullBy, default=PullBy.MOVE)

    tested_at = models.DateTimeField(null=True)
    test_error = models.TextField(blank=True)

    class Meta:
        ordering = ["ae_title"]

    def __str__(self) -> str:
        return self.ae_title

    def get_absolute_url(self) -> str:
        return reverse("peer", args=[self.pk])

    def may_send_from(self, address: str) -> bool:
        sources = [*self.allow_from, self.host]
        return self.active and any(covers(source, address) for source in sources)

    @property
    def lacks_port(self) -> bool:
        """Then its results wait."""
        return self.port is None and self.takes_signed and self.deliver_by == DeliverBy.STORE

    @property
    def takes_signed(self) -> bool:
        return self.active and self.results != Results.NONE

    @property
    def takes_unsigned(self) -> bool:
        return self.takes_signed and self.unsigned and self.kinds != [ResultKind.PDF]


class Destination(models.Model):
    """A hospital record. It shares the archives' deliveries, and webapp.ehr speaks to it."""

    name = models.CharField(max_length=40, unique=True)
    protocol = models.CharField(max_length=8, choices=Protocol, default=Protocol.HL7)
    active = models.BooleanField(default=True)  # a removed one stays, for what it was sent
    unsigned = models.BooleanField(default=False)
    issuer = models.TextField(blank=True)  # of the patient IDs of studies that name none
    certificate_name = models.TextField(blank=True)

    host = models.TextField(blank=True)
    port = models.PositiveIntegerField(null=True)
    tls = models.BooleanField(default=False)
    accession_field = models.CharField(
        max_length=8, choices=AccessionField, default=AccessionField.OBR_18
    )
    sending_facility = models.TextField(blank=True)
    receiving_application = models.TextField(blank=True)
    receiving_facility = models.TextField(blank=True)

    url = models.TextField(blank=True)
    patient_system = models.TextField(blank=True)
    username = models.TextField(blank=True)
    secret = models.TextField(blank=True)  # sealed
    token_url = models.TextField(blank=True)

    tested_at = models.DateTimeField(null=True)
    test_error = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("destination", args=[self.pk])

    @property
    def address(self) -> str:
        return self.url if self.protocol == Protocol.FHIR else f"{self.host}, port {self.port}"


Recipient = Peer | Destination


class RefusedCaller(models.Model):
    class Reason(models.TextChoices):
        UNKNOWN = "unknown", "Not a peer"
        ADDRESS = "address", "Not one of this peer's addresses"
        PLAIN = "plain", "This peer must call over TLS"
        CERTIFICATE = "certificate", "Its certificate has another name"
        CALLED = "called", "It called another AE title than ours"

    ae_title = models.CharField(max_length=16)
    address = models.CharField(max_length=64)
    reason = models.CharField(max_length=16, choices=Reason)
    calls = models.PositiveIntegerField(default=0)
    last_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-last_at"]
        constraints = [models.UniqueConstraint(fields=["ae_title", "address"], name="one_caller")]

    def __str__(self) -> str:
        return f"{self.ae_title} from {self.address}"

    @property
    def can_be_allowed(self) -> bool:
        return self.reason in (self.Reason.UNKNOWN, self.Reason.ADDRESS)


class PeerJobQuerySet(JobQuerySet[Row]):
    recipient_fields: tuple[str, ...] = ("peer",)

    def due(self) -> Self:
        """One row at a time for each recipient, so that a silent one holds up a single thread."""
        due, claimed = super().due(), self.model.objects.filter(claimed_by__gte=UUID(int=0))
        for field in self.recipient_fields:
            busy = claimed.exclude(**{field: None})  # with a NULL, NOT IN would exclude every row
            due = due.exclude(**{f"{field}__in": busy.values(field)})
        return due


class CommitmentRequest(Job):
    """A peer has asked which of these objects we hold. The row goes once it has been told."""

    peer = models.ForeignKey(Peer, models.PROTECT, related_name="commitment_requests")
    transaction_uid = models.CharField(max_length=64)
    references = models.JSONField()  # pairs of SOP Class and Instance UID
    received_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)

    objects = PeerJobQuerySet.as_manager()  # type: ignore[misc]

    def __str__(self) -> str:
        return f"commitment request {self.pk}"
