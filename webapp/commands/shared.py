"""What several commands need."""

import getpass
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ml.errors import DeviceError, InputError
from ml.findings import Procedure

if TYPE_CHECKING:
    pass

bundle_option = click.option(
    "--bundle",
    type=click.Path(path_type=Path),
    envvar="CLEARLUMEN_BUNDLE",
    show_envvar=True,
    help="A model bundle's folder.  [default: the shipped bundle]",
)
images_option = click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the files that a sheet names lie.  [default: beside the sheet]",
)
copy_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Write the copy of the bundle here.",
)


def procedure_option(purpose: str, required: bool = False) -> Callable[[Any], Any]:
    choice = click.Choice(Procedure, case_sensitive=False)
    return click.option("--procedure", type=choice, required=required, help=purpose)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """For imports that the base install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"{error.name} is missing. Install Clearlumen with its extra: clearlumen[{extra}]"
        ) from error


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with one line on standard error, not a traceback, for what the user can mend."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of our output has gone
    except (InputError, DeviceError, OSError) as error:
        raise click.ClickException(" ".join(str(error).splitlines())) from error


@contextmanager
def database() -> Iterator[None]:
    """Models can be imported inside this."""
    from webapp.config.schema import database_errors
    from webapp.server.startup import start_django

    with plain_errors(), database_errors():
        start_django()
        yield


def operator() -> str:
    """Who runs this command, for the audit trail."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [heading, *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def printable(cell: object) -> str:
    """A DICOM header must not be able to steer the terminal."""
    text = "-" if cell is None else str(cell)
    return "".join(character if character.isprintable() else " " for character in text)
