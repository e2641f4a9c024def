"""An entry is sealed in its writer's transaction, and linked to the chain after the commit.

So no writer holds the chain's lock together with one of its own, and a rollback leaves no gap.
"""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from webapp.audit.models import Event, Sighting, blocks_of
from webapp.audit.seals import SEALED, current_key

LINKED_AT_ONCE = 500
NEXT_ID = {
    "postgresql": "SELECT nextval(pg_get_serial_sequence('audit_event', 'id'))",
    "sqlite": "SELECT coalesce(max(id), 0) + 1 FROM audit_event",
}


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
def append(event: Event, shown: Iterable[int] = ()) -> None:
    with connection.cursor() as cursor:  # the seal covers the ID, so a copy is no valid entry
        cursor.execute(NEXT_ID[connection.vendor])
        [event.id] = cursor.fetchone()
    blocks = blocks_of(shown)
    event.seal = current_key().seal([getattr(event, name) for name in SEALED], blocks)
    event.save(force_insert=True)
    Sighting.objects.bulk_create(Sighting(event=event, block=n, bits=bits) for n, bits in blocks)


@transaction.atomic
def link_some() -> bool:
    """False if another process is at it. Nobody waits for that one: it looks again afterwards."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # SQLite has one writer at a time
            cursor.execute("SELECT pg_try_advisory_xact_lock(hashtext('clearlumen audit'))")
            if not cursor.fetchone()[0]:
                return False
        number, link = last_link()
        for pk, seal in waiting().values_list("id", "seal")[:LINKED_AT_ONCE]:
            number += 1
            link = current_key().link(number, seal, link)
            cursor.execute(
                "UPDATE audit_event SET number = %s, link = %s WHERE id = %s", [number, link, pk]
            )
    return True
