"""`clearlumen restore`"""

import sys
from pathlib import Path

import click
from django.conf import settings

from webapp.commands.administration.audit import FAULTY
from webapp.commands.shared import operator, plain_errors
from webapp.config.environment import read_environment
from webapp.config.home import Home
from webapp.config.schema import database_errors, open_read_only
from webapp.operations.backups.keys import check_audit_key, install_keys
from webapp.operations.backups.layout import Backup
from webapp.server.startup import configure_django, start_django


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--check", is_flag=True, help="Only check the backup's files against their sums.")
@click.option("--lost-audit-key", is_flag=True, help="Go on, though the trail will not verify.")
def command(folder: Path, check: bool, lost_audit_key: bool) -> None:
    """Load the backup FOLDER, or the newest one in it, into an installation with no tables.

    Its database and storage may be of other kinds than those that the backup came from.
    Exits with 3 if all is restored, but the audit trail has faults or objects are missing.
    """
    with plain_errors(), database_errors():
        backup = Backup.at(folder)
        if check:
            manifest = backup.check()
            click.echo(f"{backup.folder} is whole. Release {manifest.release} made it.")
            return
        faults = _restore(backup, lost_audit_key)
    for fault in faults:
        click.echo(f"FAULT: {fault}", err=True)
    click.echo(f"Restored {backup.folder}." + ("" if faults else " The audit trail verifies."))
    sys.exit(FAULTY if faults else 0)


def _restore(backup: Backup, lost_audit_key: bool) -> list[str]:
    home = Home(read_environment().home)
    open_read_only()
    from webapp.operations.backups import restoring, tables

    manifest = backup.check()
    if is_loaded := restoring.has_tables():
        restoring.check_was_cut_short(manifest)
    tables.models_at(manifest.migrations)  # raises for a later release's
    if not lost_audit_key:
        check_audit_key(backup, home)
    install_keys(backup, home)
    settings.SECRET_KEY = configure_django().secret_key()  # the settings were read without it
    if not is_loaded:
        restoring.load(backup, manifest, operator())
    start_django()
    for sentence in restoring.lost_passwords():
        click.echo(f"WARNING: {sentence}", err=True)
    absent = len(manifest.missing) if manifest.objects else restoring.count_absent_objects()
    lost = [f"The storage lacks {absent} objects that the database names."] if absent else []
    return lost + restoring.finish(manifest, operator())
