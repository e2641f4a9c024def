"""What several commands need."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ml.errors import InputError
from webapp.environment import read_environment

if TYPE_CHECKING:
    from ml.runtime.model import Model

bundle_option = click.option(
    "--bundle",
    type=click.Path(path_type=Path),
    envvar="CLEARLUMEN_BUNDLE",
    show_envvar=True,
    help="A model bundle's folder.  [default: the shipped bundle]",
)


def open_model(bundle_folder: Path | None) -> "Model":
    """Load a bundle on the device that CLEARLUMEN_DEVICE names."""
    from ml.runtime.bundle import load_bundle
    from ml.runtime.model import load_model

    return load_model(load_bundle(bundle_folder), read_environment().device)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with one line on standard error, not a traceback, for what the user can mend."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of our output has gone
    except (InputError, OSError) as error:
        raise click.ClickException(" ".join(str(error).splitlines())) from error
