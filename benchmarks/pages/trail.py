"""A synthetic audit trail for a synthetic population. It is chained, so it also verifies."""

from datetime import timedelta
from random import Random

from django.db import connection, transaction
from django.utils import timezone

from webapp.demo.rows import insert

BATCH = 20_000
CLINICIANS = 60
# Of a hundred entries. The first three have no user, and the last two show a list.
SHARES = {"received": 12, "analysed": 10, "delivered": 10, "viewed": 24, "played": 10}
SHARES |= {"edited": 5, "signed": 5, "signed-in": 4, "listed": 15, "searched": 5}
MACHINES = {"received": ("PACS", "10.0.0.2"), "analysed": ("Clearlumen", "")}
MACHINES["delivered"] = MACHINES["analysed"]


def fill(count: int, years: int, seed: int = 0) -> None:
    """The studies must be there, and the trail empty."""
    from webapp.audit import heads
    from webapp.audit.chain import last_link
    from webapp.audit.models import Event, Sighting, blocks_of
    from webapp.audit.seals import SEALED, current_key
    from webapp.studies.models import Study

    identity = ("pk", "uid", "patient_id", "patient_id_issuer", "patient_name")
    studies = list(Study.objects.order_by("pk").values_list(*identity))
    random, key, now, link, sighted = Random(seed), current_key(), timezone.now(), "", 0
    for first in range(1, count + 1, BATCH):
        events, sightings = [], []
        actions = random.choices(list(SHARES), list(SHARES.values()), k=BATCH)
        for number, action in zip(range(first, count + 1), actions, strict=False):
            at = now - timedelta(days=365 * years * (1 - number / count))
            newest, user = -(-number * len(studies) // count), random.randrange(CLINICIANS)
            who = MACHINES.get(action, (f"clinician{user}", f"10.0.1.{user}"))
            study, shown = studies[max(0, newest - 1 - int(random.expovariate(0.02)))], []
            if action == "listed":
                shown = [each[0] for each in studies[max(0, newest - 50) : newest]]
            elif action == "searched":
                shown = [studies[random.randrange(newest)][0] for _ in range(3)]
            if shown or action == "signed-in":
                study = (None, "", "", "", "")
            change = ({"right": 1}, {"right": 2}) if action == "edited" else (None, None)
            values = [number, at, action, *who, *study, "Synthetic.", *change]
            blocks = blocks_of(shown)
            seal = key.seal(values, blocks)
            link = key.link(number, seal, link)
            event = dict(zip(SEALED, values, strict=True))
            events.append(event | {"seal": seal, "number": number, "link": link})
            for block, bits in blocks:
                sighted += 1
                sightings.append({"id": sighted, "event_id": number, "block": block, "bits": bits})
        with transaction.atomic():
            insert(Event, events)
            insert(Sighting, sightings)
    heads.home().keep(last_link())
    if connection.vendor == "postgresql":  # as its autovacuum would
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE audit_event, audit_sighting")
