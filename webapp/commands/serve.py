"""`clearlumen serve`"""

import sys

import click

from webapp.commands.shared import database, plain_errors
from webapp.config.environment import Environment, read_environment
from webapp.jobs.roles import Role
from webapp.server.children import child_specs
from webapp.server.supervisor import Supervisor

ROLE = click.Choice([role.value for role in Role])


@click.command()
@click.option("--only", type=ROLE, multiple=True, help="Run just this part. May be repeated.")
@click.option("--child", type=ROLE, hidden=True)
def command(only: tuple[str, ...], child: str | None) -> None:
    """Migrate, then run the DICOM node, the workers and the portal until stopped.

    Settings come from the CLEARLUMEN_* environment variables.
    """
    if child:
        with database():
            from webapp.server.child import run_child

            run_child(Role(child))
    roles = [role for role in Role if role in only or not only]
    with plain_errors():
        environment = read_environment()
        specs = child_specs(roles, environment)
    sys.exit(Supervisor(specs, on_ready=lambda: announce(environment, roles)).run())


def announce(environment: Environment, roles: list[Role]) -> None:
    lines = ["Clearlumen is running. Press Ctrl-C to stop it."]
    if Role.NODE in roles:
        where = f"{environment.bind}, port {environment.dicom_port}"
        lines.append(f"  DICOM:     {environment.ae_title} at {where}")
    if Role.PORTAL in roles:
        lines.append(f"  Portal:    {environment.portal_url}")
    click.echo("\n".join(lines))
