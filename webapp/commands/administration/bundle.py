"""`clearlumen bundle`"""

import json
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from webapp.commands.shared import database, operator, print_table

DAY = click.DateTime(["%Y-%m-%d"])


@click.group()
def command() -> None:
    """Manage the model bundles of this site. Workers switch between two studies.

    A BUNDLE is a name, the start of a digest, or `shipped`.
    """


@command.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def add(path: Path) -> None:
    """Store a bundle's folder, or a zip of it, and try it out."""
    with database(), ExitStack() as stack:
        from webapp.bundles import archive, switching
        from webapp.bundles.trial import try_out

        is_zip = path.is_file()
        bundle = (
            stack.enter_context(archive.unzipped(path)) if is_zip else archive.open_checked(path)
        )
        try_out(bundle)
        known = switching.add(bundle, _note(), tried=True)
    click.echo(f"Added {known}. To use it: clearlumen bundle activate {known.short_digest}")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_bundles(as_json: bool) -> None:
    """Show the bundles."""
    with database():
        from webapp.rollout.listing import listed

        entries = listed()
        if as_json:
            rows = [
                entry.known.identity.model_dump()
                | {"state": entry.state, "shipped": entry.is_shipped}
                | {"reason": entry.why_unusable or None}
                for entry in entries
            ]
            click.echo(json.dumps(rows))
        else:
            table = [
                (e.known.short_digest, e.known.name, e.known.version, e.state, e.why_unusable)
                for e in entries
            ]
            print_table(("DIGEST", "NAME", "VERSION", "STATE", "REASON"), table)
        _warn_if_pinned()


@command.command()
@click.argument("bundle")
def activate(bundle: str) -> None:
    """Score new studies with this bundle."""
    with database():
        from webapp.bundles import switching
        from webapp.rollout import listing

        switching.activate(known := listing.find(bundle), _note())
        click.echo(f"Activated {known}.")
        _warn_if_pinned()


@command.command()
def rollback() -> None:
    """Take back the last activation."""
    with database():
        from webapp.bundles.switching import roll_back

        click.echo(f"Rolled back to {roll_back(_note())}.")
        _warn_if_pinned()


@command.command()
@click.argument("bundle")
@click.option("--studies", type=click.IntRange(1, 1000), default=100, show_default=True)
def compare(bundle: str, studies: int) -> None:
    """Have the workers compare a bundle with the active one, on signed studies."""
    with database():
        from webapp.rollout.comparison import start_comparison
        from webapp.rollout.listing import find

        comparison = start_comparison(find(bundle), studies, _note())
        click.echo(f"Signed studies to read: {comparison.reports.count()}.")
    click.echo("The figures will be in the portal, under Administration, Models.")


@command.command()
@click.option("--since", type=DAY, help="Studies performed from this day.")
@click.option("--until", type=DAY, help="Studies performed until this day.")
@click.option("--signed", is_flag=True, help="Signed studies too. Their reports do not change.")
@click.option("--stop", is_flag=True, help="Stop the re-analysis that is under way.")
def reanalyse(since: datetime | None, until: datetime | None, signed: bool, stop: bool) -> None:
    """Have the workers analyse old studies with the active bundle. Nothing is sent."""
    if since and until and until < since:
        raise click.UsageError("The period ends before it starts.")
    with database():
        from webapp.review.reanalysis import ask_reanalysis, stop_reanalysis

        if stop:
            click.echo(f"Stopped with {stop_reanalysis(_note())} to go.")
        else:
            first, last = (day.date() if day else None for day in (since, until))
            click.echo(f"Studies to analyse again: {ask_reanalysis(first, last, signed, _note())}.")


def _note() -> Callable[..., Any]:
    from webapp.audit.trail import record

    return lambda action, **more: record(action, operator(), **more)


def _warn_if_pinned() -> None:
    from webapp.bundles.switching import pin_warning

    if warning := pin_warning():
        click.echo(warning, err=True)
