from django.db import models

from webapp.peers.addresses import covers


class Peer(models.Model):
    ae_title = models.CharField(max_length=16, unique=True)
    host = models.TextField()
    port = models.PositiveIntegerField()
    allow_from = models.JSONField(default=list)  # hosts and networks, besides `host`
    active = models.BooleanField(default=True)  # a removed peer stays, for the studies that it sent

    class Meta:
        ordering = ["ae_title"]

    def __str__(self) -> str:
        return self.ae_title

    def may_send_from(self, address: str) -> bool:
        sources = [*self.allow_from, self.host]
        return self.active and any(covers(source, address) for source in sources)
