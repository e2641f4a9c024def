"""The disks, the database, the broker and the storage."""

import os
import shutil
from collections.abc import Iterator
from uuid import uuid4

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.template.defaultfilters import filesizeformat
from kombu.exceptions import KombuError

from dicom_node.net.spool import LowDiskError, Spool
from webapp.config.schema import applied_migrations, pending_migrations
from webapp.jobs.celery import app
from webapp.operations.backups.tables import models_at
from webapp.peers.variables import spool
from webapp.server import storage_check
from webapp.server.doctor.findings import Finding, fault, fine, warning
from webapp.server.keys import check_keys
from webapp.server.metrics import local_folders
from webapp.server.workers import check_broker_url
from webapp.storage.backend import backend
from webapp.studies.models import Instance

LOW_SHARE = 0.1
SAMPLED_OBJECTS = 20


def check_disks() -> Iterator[Finding]:
    for name, folder in local_folders().items():
        place = next(each for each in (folder, *folder.parents) if each.exists())
        if not (place.is_dir() and os.access(place, os.W_OK | os.X_OK)):
            yield fault(
                f"Cannot write in {place}.", "Run as the user who owns it, or mend its mode."
            )
            continue
        size, _, free = shutil.disk_usage(place)
        room = f"{filesizeformat(free)} of {filesizeformat(size)} is free for the {name}."
        make_room = "Enlarge the disk, or set a retention period."
        try:
            Spool(place, spool().reserve).check_room()
        except LowDiskError:
            yield fault(f"Only {room} Senders are refused.", make_room)
        else:
            yield warning(f"Only {room}", make_room) if free < LOW_SHARE * size else fine(room)


def check_database() -> Iterator[Finding]:
    if not (applied := applied_migrations()):
        yield warning("It has no tables yet.", "`clearlumen serve` makes them.")
        return
    models_at(applied)
    if pending_migrations():
        yield warning("An earlier release wrote it.", "Back up. `clearlumen serve` migrates it.")
        return
    yield fine(f"{connection.display_name} answers, and has this release's schema.")


def check_our_keys() -> Iterator[Finding]:
    with transaction.atomic():
        check_keys(settings.HOME)
        transaction.set_rollback(True)  # the first to check a key would record it
    yield fine("They are those that the database is used with.")


def check_broker() -> Iterator[Finding]:
    if not settings.ENVIRONMENT.broker_url:
        yield fine("It is embedded in the home.")
        return
    check_broker_url()
    with app.connection_for_write() as line:
        try:
            line.ensure_connection(max_retries=0)
            line.channel().close()
        except (KombuError, *line.connection_errors, *line.channel_errors) as error:
            yield fault(error, "Start the broker, or correct CLEARLUMEN_BROKER_URL.")
        else:
            yield fine(f"It answers at {line.hostname}.")


def check_storage() -> Iterator[Finding]:
    backend.holds(probe := f"doctor-{uuid4().hex}")
    given = settings.ENVIRONMENT
    if not (given.s3_url or given.storage_folder):
        yield fine("It is in the home.")
        return
    backend.save(probe, ContentFile(probe.encode()))
    try:
        with backend.reader(probe) as file:
            is_intact = file.read() == probe.encode()
        obstacle = backend.obstacle_to_purging([probe])
        if not obstacle:
            backend.purge(probe)
    finally:
        backend.erase(probe)
    if not is_intact:
        yield fault("An object came back changed.", "See what stands between us and the storage.")
    elif obstacle:
        yield warning(
            f"A new object cannot be removed for good, since {obstacle}. Retention waits for that.",
            "See Versioning and Object Lock in docs/reference/deployment.md.",
        )
    else:
        yield fine("An object was written, read and removed for good.")


def check_objects() -> Iterator[Finding]:
    """A storage that answers may still be the wrong one."""
    storage_check.check_storage()
    stored = Instance.objects.exclude(file="").values_list("file", flat=True)
    names = {name for order in ("pk", "-pk") for name in stored.order_by(order)[:SAMPLED_OBJECTS]}
    if lost := [name for name in sorted(names) if not default_storage.exists(name)]:
        yield fault(
            f"{len(lost)} of the {len(names)} oldest and newest are missing, such as {lost[0]}.",
            "Name the storage that belongs to this database, or copy them back from a backup.",
        )
    elif names:
        yield fine("The oldest and the newest are in the storage.")
