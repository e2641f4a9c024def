from django.db import models
from django.utils import timezone


class Action(models.TextChoices):
    RECEIVED = "received"
    RECEIVED_AGAIN = "received-again", "Received again"
    HELD = "held", "Held apart"
    ANALYSED = "analysed"
    SUPERSEDED = "superseded"
    SKIPPED = "skipped"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    RETRIED = "retried"
    DELIVERED = "delivered"
    DELAYED = "delayed", "Delivery delayed"
    VIEWED = "viewed"
    LISTED = "listed", "Study list viewed"
    REFUSED = "refused", "Caller refused"
    SIGNED_IN = "signed-in", "Signed in"
    SIGNED_OUT = "signed-out", "Signed out"
    SIGN_IN_FAILED = "sign-in-failed", "Sign-in failed"
    USER_ADDED = "user-added", "User added"
    PASSWORD_SET = "password-set", "Password set"
    PEER_SAVED = "peer-saved", "Peer saved"
    PEER_REMOVED = "peer-removed", "Peer removed"


class Event(models.Model):
    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=32, choices=Action)
    actor = models.TextField()  # a name, not a link: the trail outlives users and peers
    address = models.TextField(blank=True)
    study = models.ForeignKey("studies.Study", models.PROTECT, null=True, related_name="events")
    detail = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["action", "at"])]

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
