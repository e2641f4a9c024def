"""`clearlumen user`"""

import json
import sys

import click

from webapp.accounts.roles import Role
from webapp.commands.shared import database, operator, print_table

ROLE = click.Choice(Role.values, case_sensitive=False)

from_stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input; do not ask."
)


@click.group()
def command() -> None:
    """Manage portal accounts. There is no default account or password."""


@command.command()
@click.argument("username")
@click.option(
    "--role", "roles", type=ROLE, multiple=True, help="May be repeated.  [default: clinician]"
)
@click.option("--given-name", default="")
@click.option("--family-name", default="", help="For signed reports.  [default: USERNAME]")
@from_stdin_option
def add(
    username: str, roles: tuple[str, ...], given_name: str, family_name: str, password_stdin: bool
) -> None:
    """Make an account. Its password needs at least 12 characters."""
    with database():
        from webapp.accounts.passwords import add_user

        secret = _read_password(password_stdin)
        add_user(
            username, secret, roles, actor=operator(), first_name=given_name, last_name=family_name
        )
    click.echo(f"Added {username}.")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_users(as_json: bool) -> None:
    """Show every account."""
    with database():
        from webapp.accounts.lockout import state_of
        from webapp.accounts.models import User

        users = list(User.objects.order_by("username"))
        rows = [
            {
                "username": user.username,
                "name": user.get_full_name() or None,
                "roles": user.roles,
                "state": state,
                "issuer": user.issuer or None,
                "last_login": user.last_login and user.last_login.isoformat(timespec="seconds"),
            }
            for user, state in zip(users, state_of(users), strict=True)
        ]
    if as_json:
        click.echo(json.dumps(rows))
    else:
        cells = [[*(row | {"roles": ",".join(row["roles"]) or None}).values()] for row in rows]
        print_table(["USER", "NAME", "ROLES", "STATE", "PROVIDER", "LAST SIGN-IN"], cells)


@command.command("roles")
@click.argument("username")
@click.argument("roles", type=ROLE, nargs=-1, required=True)
def set_roles(username: str, roles: tuple[str, ...]) -> None:
    """Replace a user's roles."""
    with database():
        from webapp.accounts.users import change_user, check_is_local, find_user

        check_is_local(user := find_user(username))
        change_user(user, roles=roles, actor=operator())
    click.echo(f"The roles of {username} are: {', '.join(user.roles)}.")


@command.command()
@click.argument("username")
@from_stdin_option
def password(username: str, password_stdin: bool) -> None:
    """Set a new password, which signs that user out everywhere."""
    with database():
        from webapp.accounts.passwords import set_password
        from webapp.accounts.users import find_user

        set_password(find_user(username), _read_password(password_stdin), actor=operator())
    click.echo(f"Set the password of {username}.")


@command.command()
@click.argument("username")
def disable(username: str) -> None:
    """Shut a user out at once, and revoke their API tokens."""
    _switch(username, is_active=False)


@command.command()
@click.argument("username")
def enable(username: str) -> None:
    """Let a disabled user in again."""
    _switch(username, is_active=True)


@command.command()
@click.argument("username")
def unlock(username: str) -> None:
    """End the lockout that follows wrong passwords."""
    with database():
        from webapp.accounts import lockout, users

        was_locked = lockout.unlock(users.find_user(username), actor=operator())
    click.echo(f"Unlocked {username}." if was_locked else f"{username} was not locked.")


def _switch(username: str, is_active: bool) -> None:
    with database():
        from webapp.accounts.users import change_user, describe_switch, find_user

        change_user(find_user(username), is_active=is_active, actor=operator())
    click.echo(describe_switch(username, is_active))


def _read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True)
