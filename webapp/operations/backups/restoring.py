"""Objects first, then all rows with the trail's entry, so a killed restore can be run again."""

from collections.abc import Iterator

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection

from dicom_node.errors import UnreachableError
from ml.errors import InputError
from webapp.audit import heads, verification
from webapp.audit.actions import Action
from webapp.audit.chain import Head
from webapp.audit.models import Event
from webapp.audit.trail import SYSTEM, record, settle_everywhere
from webapp.config.schema import applied_migrations, database_exists
from webapp.operations.backups import tables
from webapp.operations.backups.layout import OBJECTS, Backup, BackupManifest, digest_of
from webapp.peers.models import Destination, Peer
from webapp.peers.sealing import secret_of
from webapp.storage import open_object
from webapp.storage.columns import object_names


def has_tables() -> bool:
    return database_exists() and bool(connection.introspection.table_names())


def check_was_cut_short(manifest: BackupManifest) -> None:
    """Raises unless the tables are this backup's, and nothing has been done since they loaded."""
    is_ours = Event._meta.db_table in connection.introspection.table_names()
    deeds = Event.objects.exclude(actor=SYSTEM).order_by("id").values_list("action", "detail")
    if not is_ours or deeds.last() != (Action.RESTORED, _origin(manifest)):
        raise InputError(
            "this installation's database has tables already, and a restore overwrites nothing. "
            "Name a new CLEARLUMEN_HOME, or a new, empty PostgreSQL database"
        )


def load(backup: Backup, manifest: BackupManifest, actor: str) -> None:
    for name, digest in backup.objects():
        if not default_storage.exists(name):
            with (backup.folder / OBJECTS / name).open("rb") as file:
                default_storage.save(name, File(file))
        elif digest_of(open_object(name)) != digest:
            raise InputError(f"the storage holds another {name}, and a restore overwrites nothing")
    for store in heads.stores():
        for head in {Head(*each) for each in manifest.audit_heads} - {*store.heads().values()}:
            store.keep(head)
    with tables.loading(backup, manifest):
        record(Action.RESTORED, actor, detail=_origin(manifest))


def count_absent_objects() -> int:
    """For a backup without objects, which the storage should hold already."""
    names = object_names(tables.models_at(applied_migrations()).values())
    return sum(not default_storage.exists(name) for name in names)


def lost_passwords() -> Iterator[str]:
    """A sentence for each recipient whose password this installation's secret key cannot read."""
    recipients: list[Peer | Destination] = [*Peer.objects.all(), *Destination.objects.all()]
    for recipient in recipients:
        try:
            secret_of(recipient)
        except UnreachableError as error:
            yield str(error)


def finish(manifest: BackupManifest, actor: str) -> list[str]:
    """Acknowledge the restore's entry, and return the faults that the trail has besides."""
    settle_everywhere()
    entry = Event.objects.filter(action=Action.RESTORED).latest("id")
    faults = verification.verify([]).faults
    # `audit verify` reports every restore. Whoever runs this one knows of it.
    known = {each.name: each.text for each in faults if each.evidence == entry.seal}
    record(Action.FAULTS_ACKNOWLEDGED, actor, detail=_origin(manifest), new={"faults": known})
    return [each.text for each in faults if each.name not in known]


def _origin(manifest: BackupManifest) -> str:
    return f"From the backup of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC."
