from django.db import models


class Process(models.Model):
    """A running node, worker or portal."""

    id = models.UUIDField(primary_key=True)
    role = models.CharField(max_length=16)
    host = models.TextField()
    pid = models.PositiveIntegerField()
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.role} {self.pid} on {self.host}"


class KeyPrint(models.Model):
    """Tells whether a process holds the same key as the others, and does not reveal the key."""

    name = models.CharField(primary_key=True, max_length=32)
    fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"{self.name} key"
