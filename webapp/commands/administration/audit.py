"""`clearlumen audit`"""

import re
import sys
from typing import TYPE_CHECKING

import click

from ml.errors import InputError
from webapp.commands.shared import database, operator

if TYPE_CHECKING:
    from webapp.audit.verification import Verification

FAULTY = 3  # 1 is for a check that could not be made, and 2 for a mistyped command


def _head(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[tuple[int, str]]:
    matches = [re.fullmatch(r"(\d{1,18}):([0-9a-f]{64})?", text.strip()) for text in texts]
    if not all(matches):
        raise click.BadParameter("expected NUMBER:DIGEST, as `audit verify` prints it")
    return [(int(match[1]), match[2] or "") for match in matches if match]


expect_option = click.option(
    "--expect",
    multiple=True,
    metavar="HEAD",
    callback=_head,
    help="A head that an earlier run printed. The trail must still hold it.",
)


@click.group()
def command() -> None:
    """Verify the audit trail."""


@command.command()
@expect_option
@click.option("--quiet", is_flag=True, help="Print nothing unless there is a new fault.")
def verify(expect: list[tuple[int, str]], quiet: bool) -> None:
    """Name every entry that was altered, removed or reordered, and find a cut-off end.

    Exits with 0 if there is no new fault, 3 if there is one, and 1 if it could not check.
    """
    with database():
        from webapp.audit.actions import Action
        from webapp.audit.trail import record

        verdict = _verify(expect)
        if verdict.faults or not quiet:
            _show(verdict)
        outcome = {"entries": verdict.head.number, "faults": len(verdict.faults)}
        record(Action.TRAIL_VERIFIED, operator(), detail=verdict.summary, new=outcome)
    sys.exit(FAULTY if verdict.faults else 0)


@command.command()
@expect_option
@click.option("--reason", required=True, help="What was found out. It goes into the trail.")
def acknowledge(expect: list[tuple[int, str]], reason: str) -> None:
    """Record that today's faults are known. `verify` still lists them, but fails for new ones."""
    with database():
        from webapp.audit.actions import Action
        from webapp.audit.trail import record

        if not reason.strip():
            raise InputError("give a reason")
        verdict = _verify(expect)
        if not verdict.faults:
            raise InputError("there is no fault to acknowledge")
        faults = {fault.name: fault.text for fault in verdict.faults}
        record(Action.FAULTS_ACKNOWLEDGED, operator(), detail=reason, new={"faults": faults})
    for text in faults.values():
        click.echo(f"Acknowledged: {text}")


def _verify(expect: list[tuple[int, str]]) -> "Verification":
    from webapp.audit import heads, verification
    from webapp.audit.chain import Head
    from webapp.audit.trail import settle_everywhere

    heads.insist_on_a_head()
    settle_everywhere()
    return verification.verify(Head(*each) for each in expect)


def _show(verdict: "Verification") -> None:
    for fault in verdict.acknowledged:
        click.echo(f"Acknowledged: {fault.text}")
    for fault in verdict.faults:
        click.echo(f"FAULT: {fault.text}")
    click.echo(f"{verdict.summary}\nHead: {verdict.head}")
