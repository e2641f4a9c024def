"""`clearlumen ehr`"""

import json
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from webapp.archives.entry import check_entry
from webapp.commands.shared import database, operator, print_table
from webapp.peers.options import AccessionField, Protocol

if TYPE_CHECKING:
    from webapp.peers.models import Destination


def _host_and_port(text: str) -> dict[str, str]:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal()):
        raise ValueError("give a host and a port, as in ehr.example.org:2575")
    return {"host": host.removeprefix("[").removesuffix("]"), "port": port}


OPTIONS = [
    click.option("--hl7", type=_host_and_port, metavar="HOST:PORT", help="Its MLLP listener."),
    click.option("--fhir", "url", metavar="URL", help="The base of its FHIR R4 server."),
    click.option(
        "--unsigned/--no-unsigned",
        default=None,
        help="Whether it also gets automatic results, as preliminary.",
    ),
    click.option("--issuer", help="The issuer of patient IDs, for studies that name none."),
    click.option("--certificate-name", help="The name in its certificate, if not the host."),
    click.option("--tls/--no-tls", default=None, help="HL7: whether MLLP goes over TLS."),
    click.option(
        "--accession-field",
        type=click.Choice(AccessionField.values),
        help="HL7: where it reads the accession number.",
    ),
    click.option("--sending-facility", help="HL7: MSH-4."),
    click.option("--receiving-application", help="HL7: MSH-5."),
    click.option("--receiving-facility", help="HL7: MSH-6."),
    click.option("--patient-system", metavar="URI", help="FHIR: the system of patient IDs."),
    click.option("--username", help="FHIR: a user name, or an OAuth client ID."),
    click.option("--token-url", metavar="URL", help="FHIR: for OAuth client credentials."),
    click.option(
        "--secret-stdin",
        is_flag=True,
        help="FHIR: read the password, client secret or bearer token from standard input.",
    ),
]


def _settings_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(OPTIONS):
        function = option(function)
    return function


@click.group()
def command() -> None:
    """Manage the hospital records that get signed reports. Changes apply at once."""


@command.command()
@click.argument("name")
@_settings_options
def add(name: str, **options: Any) -> None:
    """Send signed reports to a hospital record, by HL7 v2 or by FHIR.

    Adding a name again replaces its settings.
    """
    if not (options["hl7"] or options["url"]):
        raise click.UsageError("Missing option '--hl7' or '--fhir'.")
    with database():
        from webapp.ehr.destinations import find_destination
        from webapp.peers.models import Destination

        _save(find_destination(name), Destination(name=name), **options)


@command.command("set")
@click.argument("name")
@_settings_options
def change(name: str, **options: Any) -> None:
    """Change some settings, and keep the others. An empty value clears one."""
    with database():
        from webapp.ehr.destinations import destination_named

        destination = destination_named(name)
        _save(destination, destination, **options)


def _save(
    earlier: "Destination | None",
    defaults: "Destination",
    hl7: dict[str, str] | None,
    secret_stdin: bool,
    **options: Any,
) -> None:
    from webapp.ehr.destinations import settings_of
    from webapp.ehr.forms import FIELDS, DestinationForm

    if hl7 and options["url"]:
        raise click.UsageError("Give either '--hl7' or '--fhir', and not both.")
    given = {name: value for name, value in options.items() if value is not None} | (hl7 or {})
    if secret_stdin:
        given["secret"] = sys.stdin.readline().rstrip("\r\n")
    protocol = Protocol.HL7 if hl7 else Protocol.FHIR if options["url"] else defaults.protocol
    for other, names in FIELDS.items():
        if other != protocol and (unfit := [name for name in names if given.get(name)]):
            raise click.UsageError(f"The setting {unfit[0]} is only for {other.label}.")
    values = settings_of(defaults) | given | {"protocol": protocol}
    check_entry(form := DestinationForm(values, destination=earlier))
    destination = form.save(actor=operator())
    what = "Signed reports and unsigned results" if destination.unsigned else "Signed reports"
    click.echo(f"{what} go to {destination.address}, by {destination.get_protocol_display()}.")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array of all the settings.")
def list_destinations(as_json: bool) -> None:
    """Show the destinations."""
    with database():
        from webapp.ehr.destinations import settings_of
        from webapp.peers.models import Destination

        destinations = list(Destination.objects.filter(active=True))
    if as_json:
        click.echo(json.dumps([settings_of(each) for each in destinations]))
    else:
        rows = [
            (d.name, d.protocol, d.address, "yes" if d.unsigned else "no") for d in destinations
        ]
        print_table(("NAME", "PROTOCOL", "ADDRESS", "UNSIGNED"), rows)


@command.command()
@click.argument("name")
def test(name: str) -> None:
    """Connect to a destination, without sending it a report."""
    with database():
        from webapp.ehr.destinations import destination_named, probe_and_record

        if fault := probe_and_record(destination_named(name), actor=operator()):
            raise click.ClickException(fault)
    click.echo(f"{name} answers.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Send a destination nothing more."""
    with database():
        from webapp.ehr.destinations import destination_named, remove_destination

        remove_destination(destination_named(name), actor=operator())
    click.echo(f"Removed {name}.")
