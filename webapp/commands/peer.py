"""`clearlumen peer`"""

import json

import click

from webapp.commands.shared import database, operator, print_table
from webapp.environment import check_ae_title
from webapp.peers.addresses import check_host, check_source

FIELDS = ("ae_title", "host", "port", "allow_from")


@click.group()
def command() -> None:
    """Manage the archives that may send studies. Changes apply at once."""


@command.command()
@click.argument("ae_title", type=check_ae_title)
@click.option("--host", required=True, type=check_host, metavar="HOST", help="Where it listens.")
@click.option("--port", required=True, type=click.IntRange(1, 65535), help="Its DICOM port.")
@click.option(
    "--allow-from",
    multiple=True,
    type=lambda text: [check_source(source.strip()) for source in text.split(",")],
    metavar="ADDRESS",
    help="Another host or network (10.1.2.0/24) that it may send from. May be repeated.",
)
def add(ae_title: str, host: str, port: int, allow_from: tuple[list[str], ...]) -> None:
    """Let a PACS send studies, and return its results to it.

    Adding an AE title again replaces its settings.
    """
    sources = [source for group in allow_from for source in group]
    with database():
        from webapp.peers.registry import save_peer
        from webapp.studies.delivery import hasten_deliveries

        hasten_deliveries(save_peer(ae_title, host, port, sources, actor=operator()))
    click.echo(f"{ae_title} may send from {', '.join([host, *sources])}.")
    click.echo(f"Its results go to {host}, port {port}.")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_peers(as_json: bool) -> None:
    """Show the peers."""
    with database():
        from webapp.peers.models import Peer

        peers = list(Peer.objects.filter(active=True))
    if as_json:
        click.echo(json.dumps([{name: getattr(peer, name) for name in FIELDS} for peer in peers]))
    else:
        rows = [(each.ae_title, each.host, each.port, ", ".join(each.allow_from)) for each in peers]
        print_table(("AE TITLE", "HOST", "PORT", "ALSO FROM"), rows)


@command.command()
@click.argument("ae_title")
def remove(ae_title: str) -> None:
    """Refuse a PACS from now on, and send it nothing more. Its studies stay."""
    with database():
        from webapp.peers.registry import remove_peer

        remove_peer(ae_title, actor=operator())
    click.echo(f"Removed {ae_title}.")
