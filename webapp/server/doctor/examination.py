"""Run every check that can run."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from django.db import Error

from webapp.config.schema import applied_migrations, pending_migrations
from webapp.server.doctor import backends, neighbours, scoring, variables
from webapp.server.doctor.findings import Finding, fault, warning


@dataclass(frozen=True)
class Check:
    topic: str
    run: Callable[[], Iterator[Finding]]
    remedy: str  # for an error that it raises
    needs_tables: bool = False


STORAGE = "Mount the folder or start the S3 server, or correct their variables or permissions."
BUNDLE = "Correct CLEARLUMEN_BUNDLE, or install Clearlumen again."
CHECKS = [
    Check("settings", variables.check_settings, variables.SEE_DOCS),
    Check("disk", backends.check_disks, "Run as the user who owns the home."),
    Check("database", backends.check_database, "See that it runs, and CLEARLUMEN_DATABASE_URL."),
    Check("keys", backends.check_our_keys, "Give every process the same keys.", needs_tables=True),
    Check("broker", backends.check_broker, "Give amqp://HOST, or redis://HOST with that extra."),
    Check("storage", backends.check_storage, STORAGE),
    Check("objects", backends.check_objects, STORAGE, needs_tables=True),
    Check("gpu", scoring.check_gpu, "Install those, or set CLEARLUMEN_DEVICE=cpu."),
    Check("bundle", scoring.check_bundle, BUNDLE),
    Check("bundle", scoring.check_activated_bundle, STORAGE, needs_tables=True),
    Check("peers", neighbours.check_peers, "See the Peers page.", needs_tables=True),
    Check("ehr", neighbours.check_destinations, "See the Hospital record page.", needs_tables=True),
    Check("collector", neighbours.check_collector, "Start it, or correct CLEARLUMEN_ATNA_*."),
]


def examine() -> Iterator[tuple[str, Finding]]:
    has_tables = _has_tables()
    for check in CHECKS:
        try:
            if has_tables or not check.needs_tables:
                yield from ((check.topic, finding) for finding in check.run())
        except Exception as error:  # whatever a driver raises, the other checks go on
            yield check.topic, fault(error, check.remedy)
    if not has_tables:
        yield (
            "peers",
            warning(
                "Not checked, nor are keys and objects.",
                "Run this again once the database is ready.",
            ),
        )


def _has_tables() -> bool:
    with suppress(Error):
        return bool(applied_migrations()) and not pending_migrations()
    return False
