"""Objects first and rows last, so a restore that was cut short can simply be run again."""

from itertools import chain

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection

from ml.errors import InputError
from webapp.audit import heads, verification
from webapp.audit.actions import Action
from webapp.audit.chain import Head
from webapp.audit.models import Event
from webapp.audit.trail import record, settle_everywhere
from webapp.operations.backups import tables
from webapp.operations.backups.layout import OBJECTS, Backup, Manifest, digest_of
from webapp.operations.schema import database_exists
from webapp.storage import open_object


def check_is_empty() -> None:
    if database_exists() and connection.introspection.table_names():
        raise InputError(
            "this installation's database has tables already, and a restore overwrites nothing. "
            "Name a new CLEARLUMEN_HOME, or a new, empty PostgreSQL database"
        )


def load(backup: Backup, manifest: Manifest) -> None:
    for name, digest in backup.objects():
        if not default_storage.exists(name):
            with (backup.folder / OBJECTS / name).open("rb") as file:
                default_storage.save(name, File(file))
        elif digest_of(open_object(name)) != digest:
            raise InputError(f"the storage holds another {name}, and a restore overwrites nothing")
    for witness in heads.witnesses():
        for head in {Head(*each) for each in manifest.audit_heads} - {*witness.heads().values()}:
            witness.keep(head)
    tables.load(backup, manifest)


def count_absent_objects(manifest: Manifest) -> int:
    """For a backup without objects, which the storage should hold already."""
    models = tables.models_at(manifest.migrations).values()
    names = chain.from_iterable(map(tables.object_names, models))
    return sum(not default_storage.exists(name) for name in names)


def note_restore(manifest: Manifest, actor: str) -> list[str]:
    """Put it in the trail, and return the faults that the trail has besides."""
    detail = f"From the backup of {manifest.made_at:%Y-%m-%d %H:%M:%S} UTC."
    record(Action.RESTORED, actor, detail=detail)
    settle_everywhere()
    entry = Event.objects.filter(action=Action.RESTORED).latest("id")
    faults = verification.verify([]).faults
    # `audit verify` reports every restore. Whoever runs this one knows of it.
    known = {each.name: each.text for each in faults if each.evidence == entry.seal}
    record(Action.FAULTS_ACKNOWLEDGED, actor, detail=detail, new={"faults": known})
    return [each.text for each in faults if each.name not in known]
