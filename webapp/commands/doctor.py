"""`clearlumen doctor`"""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict

import click

from ml.errors import InputError
from webapp.config.environment import SettingError, read_environment
from webapp.config.schema import open_read_only
from webapp.server.doctor.findings import Finding, fault


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def command(as_json: bool) -> None:
    """Check settings, disk, database, broker, storage, GPU, bundle and peers. Changes nothing.

    Run it as the server's user, with the server's variables. Exits with 1 if there is a fault.
    """
    found = []
    for topic, finding in _findings():
        found.append({"check": topic, **asdict(finding)})
        if not as_json:
            level = finding.level if finding.level == "ok" else finding.level.upper()
            remedy = f"\n{'':19}Remedy: {finding.remedy}" if finding.remedy else ""
            click.echo(f"{level:8}{topic:11}{finding.text}{remedy}")
    if as_json:
        click.echo(json.dumps(found))
    sys.exit(any(each["level"] == "fault" for each in found))


def _findings() -> Iterator[tuple[str, Finding]]:
    try:
        yield from _drop_bad_variables()
        open_read_only()
        from webapp.server.doctor.examination import examine
    except (InputError, OSError) as error:
        yield "settings", fault(error, "Correct that first: nothing else can be checked.")
    else:
        yield from examine()


def _drop_bad_variables() -> Iterator[tuple[str, Finding]]:
    try:
        read_environment()
    except SettingError as error:
        if not os.environ.pop(str(error).partition(":")[0], None):
            raise
        yield "settings", fault(error, "Correct it. The other checks take it as unset.")
        yield from _drop_bad_variables()
