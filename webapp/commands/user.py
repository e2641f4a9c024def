"""`clearlumen user`"""

import sys

import click

from webapp.commands.shared import database, operator

from_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input; do not ask."
)


@click.group()
def command() -> None:
    """Manage portal accounts. There is no default account or password."""


@command.command()
@click.argument("username")
@from_stdin_option
def add(username: str, password_stdin: bool) -> None:
    """Make an account. Its password needs at least 12 characters."""
    with database():
        from webapp.accounts.passwords import add_user

        add_user(username, _read_password(password_stdin), actor=operator())
    click.echo(f"Added {username}.")


@command.command()
@click.argument("username")
@from_stdin_option
def password(username: str, password_stdin: bool) -> None:
    """Set a new password, which signs that user out everywhere."""
    with database():
        from webapp.accounts.passwords import set_password

        set_password(username, _read_password(password_stdin), actor=operator())
    click.echo(f"Set the password of {username}.")


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True)
