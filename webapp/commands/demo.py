"""`clearlumen demo`"""

import os
import secrets
import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import click

from dicom_node.errors import DicomError
from dicom_node.services.scu import Peer
from dicom_node.services.stand_in import StandInPacs
from webapp.commands.demo_studies import as_dicom, synthetic_studies
from webapp.commands.serve import announce
from webapp.commands.shared import database, plain_errors
from webapp.config.environment import PREFIX, Environment, read_environment
from webapp.ehr.stand_in import HOST, StandInRecord
from webapp.jobs.roles import Role
from webapp.server.children import ChildSpec
from webapp.server.supervisor import STOP_SIGNALS, Supervisor

USERNAME = "demo"
KEPT_SETTINGS = {"BIND", "HTTP_PORT", "DICOM_PORT", "AE_TITLE", "ALLOWED_HOSTS", "DEVICE", "BUNDLE"}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, readable=False))
def command(files: tuple[Path, ...]) -> None:
    """Run everything in a throwaway home, with a stand-in PACS that pushes FILES.

    FILES are DICOM or plain video. With none, it pushes three synthetic studies, and
    a year of synthetic history follows.
    A stand-in hospital record shows the messages that it receives.
    """
    for number in STOP_SIGNALS:  # until the supervisor takes them over
        signal.signal(number, signal.default_int_handler)
    stopping = Event()
    with ExitStack() as cleanup, plain_errors():
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="clearlumen-demo-")))
        environment = _throwaway_environment(folder / "home")
        given = [as_dicom(file, folder / f"given-{n}.dcm") for n, file in enumerate(files)]
        pacs = cleanup.enter_context(StandInPacs(folder / "pacs"))
        record = cleanup.enter_context(StandInRecord())
        password = _register(pacs.peer, record, environment)
        if not given:
            _make_room_for_history()
        node = Peer(environment.ae_title, environment.local_host, environment.dicom_port)
        studies = given or synthetic_studies(folder, stopping)

        def fill() -> None:
            _push(pacs, node, studies, stopping)
            if not given:
                _add_history(stopping)

        pusher = Thread(target=fill)

        def on_ready() -> None:
            announce(environment, list(Role))
            click.echo(f"  User:      {USERNAME}\n  Password:  {password}")
            click.echo(f"  Record:    {record.url} (a stand-in for the hospital's)")
            click.echo(f"  Home:      {environment.home} (deleted when the demo stops)")
            if not given:
                click.echo("Three synthetic studies arrive first, and then a year of history.")
            pusher.start()
            cleanup.callback(pusher.join)
            cleanup.callback(stopping.set)

        status = Supervisor([ChildSpec(role) for role in Role], on_ready).run()
    sys.exit(status)


def _throwaway_environment(home: Path) -> Environment:
    """Only harmless settings are kept, so a site's services and keys are never touched."""
    for name in list(os.environ):
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in KEPT_SETTINGS:
            del os.environ[name]
    os.environ["CLEARLUMEN_HOME"] = str(home)
    return read_environment()


def _register(pacs: Peer, record: StandInRecord, environment: Environment) -> str:
    password = "-".join(secrets.token_hex(3) for _ in range(3))
    with database():
        from webapp.accounts.passwords import add_user
        from webapp.accounts.roles import Role as UserRole
        from webapp.archives.registry import save_peer
        from webapp.ehr.destinations import save_destination

        save_peer(pacs.ae_title, pacs.host, pacs.port, [environment.local_host], actor=USERNAME)
        save_destination(
            "Stand-in record", host=HOST, port=record.port, unsigned=True, actor=USERNAME
        )
        add_user(USERNAME, password, UserRole.values, actor=USERNAME)
    return password


def _make_room_for_history() -> None:
    from webapp.demo.sites import DEMO, reserve_study_ids

    reserve_study_ids(DEMO)


def _add_history(stopping: Event) -> None:
    """After the pushes, so that neither the start nor the first results wait for it."""
    from webapp.demo.history import add_history
    from webapp.demo.sites import DEMO

    if add_history(DEMO, is_stopping=stopping.is_set):
        click.echo(f"Added a year of synthetic history: {DEMO.studies:,} studies, without video.")


def _push(pacs: StandInPacs, node: Peer, studies: Iterable[Path], stopping: Event) -> None:
    for number, path in enumerate(studies, 1):
        if stopping.is_set():
            return
        try:
            pacs.push(node, [path])
        except DicomError as error:
            click.echo(f"The stand-in PACS could not push file {number}: {error}", err=True)
