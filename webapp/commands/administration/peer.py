"""`clearlumen peer`"""

import json
import sys
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from webapp.archives.entry import check_entry, settings_options
from webapp.commands.shared import database, operator, print_table
from webapp.config.environment import check_ae_title
from webapp.peers.options import DeliverBy, PullBy, Results

if TYPE_CHECKING:
    from webapp.peers.models import Peer

FIELDS = ("ae_title", "host", "port", "allow_from")


@click.group()
def command() -> None:
    """Manage the archives that may send studies. Changes apply at once."""


@command.command()
@click.argument("ae_title", type=check_ae_title)
@settings_options
def add(ae_title: str, **options: Any) -> None:
    """Let a PACS send studies, and return its results to it.

    It needs --host and --port, or --url. Adding an AE title again replaces its settings.
    """
    implied: dict[str, Any] = {"ae_title": ae_title}
    if options["url"]:
        implied["host"] = urlsplit(options["url"]).hostname
        if not options["port"]:
            implied |= {"deliver_by": DeliverBy.STOW, "pull_by": PullBy.WADO}
    elif not options["host"]:
        raise click.UsageError("Missing option '--host'.")
    elif not options["port"] and options["results"] != Results.NONE:
        raise click.UsageError("Missing option '--port', which only --results none can do without.")
    with database():
        from webapp.archives.forms import as_entered
        from webapp.peers.models import Peer

        earlier = Peer.objects.filter(ae_title=ae_title, active=True).first()
        _save(earlier, as_entered(Peer()) | implied, **options)


@command.command("set")
@click.argument("ae_title")
@settings_options
def change(ae_title: str, **options: Any) -> None:
    """Change some settings of a peer, and keep the others. An empty value clears one."""
    with database():
        from webapp.archives.forms import as_entered
        from webapp.archives.registry import peer_named

        peer = peer_named(ae_title)
        _save(peer, as_entered(peer), **options)


def _save(peer: "Peer | None", values: dict[str, Any], secret_stdin: bool, **options: Any) -> None:
    from webapp.archives.forms import PeerForm

    values |= {name: value for name, value in options.items() if value is not None}
    if options["allow_from"] is not None:
        values["allow_from"] = ",".join(options["allow_from"])
    if secret_stdin:
        values["secret"] = sys.stdin.readline().rstrip("\r\n")
    check_entry(form := PeerForm(values, peer=peer))
    peer = form.save(actor=operator())
    sources = dict.fromkeys([peer.host, *peer.allow_from])
    click.echo(f"{peer} may send from {', '.join(sources)}.")
    place = peer.url if peer.deliver_by == DeliverBy.STOW else f"{peer.host}, port {peer.port}"
    click.echo(f"Its results go to {place}." if peer.takes_signed else "It gets no results.")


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
def show(ae_title: str) -> None:
    """Print all the settings of a peer, as JSON."""
    with database():
        from webapp.archives.registry import peer_named, settings_of

        click.echo(json.dumps(settings_of(peer_named(ae_title)), indent=2))


@command.command()
@click.argument("ae_title")
def test(ae_title: str) -> None:
    """Try a peer by C-ECHO, and by QIDO-RS if it has a URL."""
    with database():
        from webapp.archives.registry import peer_named
        from webapp.peers.contact import probe_and_record

        if fault := probe_and_record(peer_named(ae_title), actor=operator()):
            raise click.ClickException(fault)
    click.echo(f"{ae_title} answers.")


@command.command()
@click.argument("ae_title")
@click.option("--revoke", is_flag=True, help="Only end the present token.")
def token(ae_title: str, revoke: bool) -> None:
    """Print a new token with which a peer may send by STOW-RS. It replaces the last."""
    with database():
        from webapp.archives.registry import peer_named, set_token

        click.echo(set_token(peer_named(ae_title), revoke=revoke, actor=operator()) or "Revoked.")


@command.command()
def refused() -> None:
    """Show the callers that were refused lately."""
    with database():
        from django.utils.timezone import localtime

        from webapp.peers.models import RefusedCaller

        rows = [
            (
                c.ae_title,
                c.address,
                c.calls,
                f"{localtime(c.last_at):%F %R}",
                c.get_reason_display(),
            )
            for c in RefusedCaller.objects.all()
        ]
    print_table(("AE TITLE", "ADDRESS", "CALLS", "LAST", "REASON"), rows)


@command.command()
@click.argument("ae_title")
def remove(ae_title: str) -> None:
    """Refuse a PACS from now on, and send it nothing more. Its studies stay."""
    with database():
        from webapp.archives.registry import remove_peer

        remove_peer(ae_title, actor=operator())
    click.echo(f"Removed {ae_title}.")
