"""`clearlumen pull`"""

import json
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ml.errors import InputError
from webapp.archives.entry import check_entry
from webapp.commands.shared import database, operator, print_table

if TYPE_CHECKING:
    from webapp.pulls.models import Pull
    from webapp.pulls.progress import PullProgress

number_argument = click.argument("number", type=click.IntRange(1, 2**31 - 1))
wait_option = click.option(
    "--wait", is_flag=True, help="Show progress until it ends. Ctrl-C leaves it running."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def command() -> None:
    """Fetch old studies from an archive. `serve` does the work."""


@command.command()
@click.argument("peer", metavar="AE_TITLE")
@click.option("--from", "first_day", required=True, metavar="YYYY-MM-DD", help="The first day.")
@click.option("--to", "last_day", required=True, metavar="YYYY-MM-DD", help="The last day.")
@click.option("--modalities", default="ES", show_default=True, help="Separated by commas.")
@click.option("--description", help="Only studies whose description contains this.")
@wait_option
def start(wait: bool, **values: str | None) -> None:
    """Pull the studies of some days from a peer."""
    with database():
        from webapp.pulls import control
        from webapp.pulls.forms import PullForm

        check_entry(form := PullForm(values))
        pull = control.start(form.unsaved_pull(), actor=operator())
        click.echo(f"Started {pull}.")
        if wait:
            _follow(pull)


@command.command("list")
@json_option
def list_pulls(as_json: bool) -> None:
    """Show the pulls, newest first."""
    with database():
        from webapp.pulls.models import Pull
        from webapp.pulls.progress import with_progress

        pulls = with_progress(Pull.objects.select_related("peer"))
    if as_json:
        click.echo(json.dumps([_facts(*each) for each in pulls]))
    else:
        rows = [(p.pk, p.peer, p.first_day, p.last_day, p.state, done) for p, done in pulls]
        print_table(("PULL", "PEER", "FROM", "TO", "STATE", "STUDIES"), rows)


@command.command()
@number_argument
@json_option
def show(number: int, as_json: bool) -> None:
    """Show how far a pull has come, and the studies that failed."""
    with database():
        from webapp.pulls.progress import progress_of

        pull = _numbered(number)
        failures = list(pull.studies.filter(state="failed").values_list("uid", "error"))
        if as_json:
            click.echo(json.dumps(_facts(pull, progress_of(pull)) | {"failures": dict(failures)}))
            return
        click.echo(_status(pull))
    if failures:
        print_table(("STUDY UID", "CAUSE"), failures)


@command.command()
@number_argument
def pause(number: int) -> None:
    """Stop after the study that is on its way."""
    _change(number, "pause")


@command.command()
@number_argument
@wait_option
def resume(number: int, wait: bool) -> None:
    """Go on, and ask again for the studies that failed."""
    _change(number, "resume", wait)


@command.command()
@number_argument
def cancel(number: int) -> None:
    """End a pull for good. What it has fetched stays."""
    _change(number, "cancel")


def _change(number: int, how: str, wait: bool = False) -> None:
    with database():
        from webapp.pulls import control

        control.change(_numbered(number).pk, how, actor=operator())
        if wait:
            _follow(_numbered(number))
        else:
            click.echo(_status(_numbered(number)))


def _numbered(number: int) -> "Pull":
    from webapp.pulls.models import Pull

    if pull := Pull.objects.filter(pk=number).first():
        return pull
    raise InputError(f"there is no pull {number}")


def _follow(pull: "Pull") -> None:
    shown = ""
    while True:
        pull.refresh_from_db()
        if shown != (status := _status(pull)):
            click.echo(shown := status)
        if pull.state != pull.State.RUNNING:
            break
        time.sleep(1)
    if pull.state != "done" or pull.doubtful_days or pull.studies.filter(state="failed").exists():
        raise InputError(f"{pull} is not complete. See `clearlumen pull show {pull.pk}`.")


def _status(pull: "Pull") -> str:
    from webapp.pulls.progress import progress_of

    searched = f"{pull.days_searched} of {pull.days} days searched"
    line = f"Pull {pull.pk}, {pull.state}: {searched}, {progress_of(pull)}. {pull.reason}".strip()
    if pull.doubtful_days:
        line += (
            f" The archive caps its answers, and may have more on {', '.join(pull.doubtful_days)}."
        )
    return line


def _facts(pull: "Pull", progress: "PullProgress") -> dict[str, Any]:
    names = ("id", "modalities", "description", "state", "reason", "days_searched", "doubtful_days")
    return {
        **{name: getattr(pull, name) for name in names},
        **{name: str(getattr(pull, name)) for name in ("peer", "first_day", "last_day")},
        "studies": asdict(progress),
    }
