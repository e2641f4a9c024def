"""`clearlumen token`"""

import click

from ml.errors import InputError
from webapp.api.forms import causes
from webapp.api.scopes import USUAL_DAYS, Scope
from webapp.commands.shared import database, operator, print_table


@click.group()
def command() -> None:
    """Manage the tokens of the REST API."""


@command.command()
@click.argument("name")
@click.option("--user", required=True, help="The account in whose name it acts.")
@click.option("--scope", "scopes", type=click.Choice(Scope.values), multiple=True, required=True)
@click.option("--days", default=USUAL_DAYS, show_default=True, help="Until it expires.")
def add(name: str, user: str, scopes: tuple[str, ...], days: int) -> None:
    """Make a token and print it, this once. NAME says what will use it."""
    with database():
        from webapp.api.tokens import TokenForm

        form = TokenForm({"name": name, "owner": user, "scopes": scopes, "days": days})
        if not form.is_valid():
            raise InputError(causes(form))
        click.echo(form.issue(actor=operator()))


@command.command("list")
def list_tokens() -> None:
    """Show every token, newest first."""
    with database():
        from webapp.api.models import Token

        rows = [
            [t.pk, t.name, t.owner, ",".join(t.present_scopes), t.expires_at.date(), t.state]
            for t in Token.objects.select_related("owner")
        ]
    print_table(["ID", "NAME", "USER", "SCOPES", "EXPIRES", "STATE"], rows)


@command.command()
@click.argument("number", metavar="ID", type=int)
def revoke(number: int) -> None:
    """End a token at once. ID is from `token list`."""
    with database():
        from webapp.api import models, tokens

        if not (token := models.Token.objects.filter(pk=number).first()):
            raise InputError(f"there is no token {number}")
        tokens.revoke(token, actor=operator())
    click.echo(f"Revoked token {number}.")
