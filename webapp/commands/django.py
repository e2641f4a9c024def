"""`clearlumen django`"""

import click
from django.core.management import execute_from_command_line

from webapp.commands.shared import plain_errors
from webapp.server.startup import configure_django


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run a Django management command."""
    with plain_errors():
        configure_django()
    execute_from_command_line(["clearlumen django", *arguments])
