"""`clearlumen backup`"""

from pathlib import Path

import click
from django import db
from django.utils import timezone

from ml.errors import InputError
from webapp.commands.shared import operator, plain_errors
from webapp.config.environment import read_environment
from webapp.config.home import KEYS, Home
from webapp.config.schema import applied_migrations, database_errors, pending_migrations
from webapp.server.startup import configure_django


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--keep", type=click.IntRange(1), help="Then delete all but this many backups there.")
@click.option("--full", is_flag=True, help="Copy every object: share none with the last backup.")
@click.option("--no-objects", is_flag=True, help="For a storage that is backed up in another way.")
@click.option("--no-keys", is_flag=True, help="Leave out the keys that the home generated.")
def command(folder: Path, keep: int | None, full: bool, no_objects: bool, no_keys: bool) -> None:
    """Copy the database, the objects and the keys into a new, dated folder inside FOLDER.

    The server may be running. Nothing is migrated, so this can come before an upgrade.
    """
    with plain_errors(), database_errors():
        environment = read_environment()
        if not (environment.database_url or Home(environment.home).database.exists()):
            raise InputError(f"{environment.home} holds no installation: see CLEARLUMEN_HOME")
        home = configure_django()
        from webapp.audit.actions import Action
        from webapp.audit.trail import record
        from webapp.operations.backups.making import BackupOptions, make_backup
        from webapp.operations.models import LastBackup
        from webapp.server.keys import check_keys

        if not applied_migrations():
            raise InputError("the database holds no installation: see CLEARLUMEN_DATABASE_URL")
        is_current = not pending_migrations()
        if is_current:
            check_keys(home)
            record(Action.BACKED_UP, operator(), detail=f"Begun, into {folder.absolute()}.")
        backup, manifest = make_backup(
            folder, BackupOptions(not no_objects, not no_keys, full), keep
        )
        if is_current and not manifest.missing:
            db.close_old_connections()
            LastBackup(pk=1, ended_at=timezone.now()).save()
    rows = sum(table.rows for table in manifest.tables.values())
    click.echo(f"Backed up {rows:,} rows and {manifest.objects or 0:,} objects to {backup.folder}")
    for name in KEYS:
        if not backup.key(name).exists():
            click.echo(f"The {name} key is not in it. Keep that safe: a restore needs it.")
    if manifest.missing:
        raise click.ClickException(
            f"the storage has lost {len(manifest.missing)} objects, which manifest.json lists. "
            "All else is backed up, and no older backup was deleted."
        )
