from django.conf import settings
from django.db import models
from django.utils import timezone

from webapp.api.scopes import Scope, open_to


class Token(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)  # SHA-256 of 256 random bits
    scopes = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"API token {self.pk}"

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        if self.expires_at <= timezone.now():
            return "expired"
        return "active" if self.owner.is_active else "owner disabled"

    @property
    def present_scopes(self) -> list[str]:
        """Never more than its owner's roles allow today."""
        return [scope for scope in self.scopes if Scope(scope) in open_to(self.owner.roles)]
