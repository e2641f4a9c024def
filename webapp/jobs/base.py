"""A row that has work due for a worker. Whoever's conditional update succeeds does the work."""

from datetime import timedelta
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID

from django.db import models
from django.utils import timezone

from webapp.jobs.models import Process
from webapp.jobs.presence import THIS_PROCESS

Row = TypeVar("Row", bound="Job")


class JobQuerySet(models.QuerySet[Row]):
    def due(self) -> Self:
        # With `claimed_by=None`, SQLite would take that index, and read every finished row.
        return self.filter(due_at__lte=timezone.now()).exclude(claimed_by__isnull=False)

    def mine(self) -> Self:
        return self.filter(claimed_by=THIS_PROCESS)

    def abandoned(self) -> Self:
        claimed = self.filter(claimed_by__gte=UUID(int=0)).order_by()  # a range uses the index
        return claimed.exclude(claimed_by__in=Process.objects.values("id"))

    def claim_next(self, **changes: Any) -> Row | None:
        """Take the row that has waited longest."""
        while row := self.due().order_by(*self.model.claim_order).first():
            claim = {"claimed_by": THIS_PROCESS, "claimed_at": timezone.now(), **changes}
            claim["attempts"] = row.attempts + 1
            if self.due().filter(pk=row.pk, attempts=row.attempts).update(**claim):
                vars(row).update(claim)
                return row
        return None


class Job(models.Model):
    due_at = models.DateTimeField(null=True, db_index=True)  # null: nothing is due
    attempts = models.PositiveIntegerField(default=0)
    claimed_by = models.UUIDField(null=True, db_index=True)
    claimed_at = models.DateTimeField(null=True)

    claim_order: ClassVar[tuple[str, ...]] = ("due_at",)

    objects = JobQuerySet.as_manager()

    class Meta:
        abstract = True

    def under_claim(self) -> models.QuerySet[Self]:
        """This row, while the claim that this copy of it shows is in force."""
        claim = {"claimed_by": self.claimed_by, "claimed_at": self.claimed_at}
        return type(self).objects.filter(pk=self.pk, **claim)

    def release(self, again_in: timedelta | None = None, **changes: Any) -> bool:
        """End the claim. False, and nothing changes, if it is no longer in force."""
        due_at = None if again_in is None else timezone.now() + again_in
        ended = {"claimed_by": None, "claimed_at": None, "due_at": due_at}
        return bool(self.under_claim().update(**ended, **changes))

    def reschedule(self) -> None:
        """Due now, and any claim in force is void. The caller holds the row's lock, and saves."""
        self.due_at, self.attempts = timezone.now(), 0
        self.claimed_by = self.claimed_at = None
