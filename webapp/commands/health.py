"""`clearlumen health`"""

import time
from contextlib import suppress
from pathlib import Path

import click

from ml.errors import InputError
from webapp.commands.serve import ROLE
from webapp.commands.shared import database, plain_errors
from webapp.common import lock_files
from webapp.config.environment import read_environment
from webapp.config.home import Home
from webapp.jobs.roles import Role

FROZEN_AFTER_S = 120  # a heartbeat may wait a minute for a database that has vanished


@click.command()
@click.argument("roles", nargs=-1, type=ROLE)
@click.option("--live", is_flag=True, help="Ask only whether a process here still beats.")
def command(roles: tuple[str, ...], live: bool) -> None:
    """Exit with 0 if each of ROLES runs on this host, in this home, and can take work.

    With no ROLES, all four must. --live needs no database, so an outage restarts nothing.
    """
    with plain_errors():
        beating = _beating(Home(read_environment().home))
        if not beating:
            raise InputError("no process of this home runs on this host")
    if not live:
        _check_ready(set(roles or Role), beating)
    click.echo("Live." if live else "Ready.")


def _beating(home: Home) -> set[str]:
    """The IDs of the processes that hold a lease, and touch it at each heartbeat."""
    found = set()
    for lease in home.locks.glob(lock_files.lease_path(Path(), "*").name):
        with suppress(FileNotFoundError):
            if time.time() - lease.stat().st_mtime < FROZEN_AFTER_S and not lock_files.is_dropped(
                lease
            ):
                found.add(lock_files.lease_name(lease))
    return found


def _check_ready(roles: set[str], beating: set[str]) -> None:
    with database():
        from dicom_node.net.spool import LowDiskError
        from webapp.jobs.presence import living
        from webapp.peers.variables import spool

        if down := roles - {each.role for each in living() if each.id.hex in beating}:
            raise InputError(f"not up here: {', '.join(sorted(down))}")
        if Role.NODE in roles:
            try:
                spool().check_room()
            except LowDiskError as error:
                raise InputError("the node refuses objects: the disk is nearly full") from error
