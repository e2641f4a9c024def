"""An entry is sealed in its writer's transaction, and linked to the chain after the commit.

So no writer holds the chain's lock together with one of its own, and a rollback leaves no gap.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from webapp.audit.models import Event, Sighting, blocks_of
from webapp.audit.seals import SEALED, current_key

WRITTEN_AT_ONCE = 500


class Head(NamedTuple):
    """Where the chain ends, or once ended."""

    number: int = 0
    link: str = ""

    def __str__(self) -> str:
        return f"{self.number}:{self.link}"

    def is_in_chain(self) -> bool:
        return self == Head() or Event.objects.filter(number=self.number, link=self.link).exists()


def last_link() -> Head:
    linked = Event.objects.filter(number__gt=0).order_by("-number")
    return Head(*linked.values_list("number", "link").first() or ())


def waiting() -> QuerySet[Event]:
    return Event.objects.filter(number=None).order_by("id")


@transaction.atomic(savepoint=False)
def append(*events: Event, shown: Iterable[int] = ()) -> None:
    blocks = blocks_of(shown)
    for event, pk in zip(events, _next_ids(len(events)), strict=True):
        event.pk = pk  # the seal covers it, so a copy is no valid entry
        event.seal = current_key().seal([getattr(event, name) for name in SEALED], blocks)
    Event.objects.bulk_create(events, WRITTEN_AT_ONCE)
    Sighting.objects.bulk_create(
        Sighting(event=event, block=block, bits=bits) for event in events for block, bits in blocks
    )


def _next_ids(count: int) -> Iterable[int]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = "pg_get_serial_sequence('audit_event', 'id')"
            cursor.execute(f"SELECT nextval({sequence}) FROM generate_series(1, %s)", [count])
            return [pk for (pk,) in cursor.fetchall()]
        cursor.execute("SELECT coalesce(max(id), 0) + 1 FROM audit_event")
        [first] = cursor.fetchone()
        return range(first, first + count)


@transaction.atomic
def link_some() -> bool:
    """False if another process is at it. Nobody waits for that one: it looks again afterwards."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # SQLite has one writer at a time
            cursor.execute("SELECT pg_try_advisory_xact_lock(hashtext('clearlumen audit'))")
            if not cursor.fetchone()[0]:
                return False
        number, link = last_link()
        for pk, seal in waiting().values_list("id", "seal")[:WRITTEN_AT_ONCE]:
            number += 1
            link = current_key().link(number, seal, link)
            cursor.execute(
                "UPDATE audit_event SET number = %s, link = %s WHERE id = %s", [number, link, pk]
            )
    return True
