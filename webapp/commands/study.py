"""`clearlumen study`"""

import json
from typing import TYPE_CHECKING, Any

import click

from ml.errors import InputError
from webapp.commands.shared import database, operator, print_table

if TYPE_CHECKING:
    from webapp.studies.models import Study

COLUMNS = ("id", "study_uid", "state", "procedure", "verdict", "reason")


@click.group()
def command() -> None:
    """List the studies received, or retry a failed one."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
def list_studies(as_json: bool) -> None:
    """Show every study, oldest first. No patient is named."""
    with database():
        from webapp.studies.models import Study

        studies = Study.objects.select_related("result").defer("result__findings_json")
        summaries = [_summary(study) for study in studies.order_by("id").iterator()]
    if as_json:
        click.echo(json.dumps(summaries))
    else:
        heading = [column.upper().replace("_", " ") for column in COLUMNS]
        print_table(heading, [[summary.get(name) for name in COLUMNS] for summary in summaries])


def _summary(study: "Study") -> dict[str, Any]:
    result = study.result
    return {
        "id": study.pk,
        "study_uid": study.uid,
        "state": study.state,
        **({"reason": study.reason} if study.reason else {}),
        "received_at": study.received_at.isoformat(),
        "procedure": result and result.procedure,
        "verdict": result and result.verdict,
        "report_uid": result and result.report_uid,
    }


@command.command()
@click.argument("study")
def retry(study: str) -> None:
    """Analyse a failed or skipped study again, or send an undelivered result now.

    STUDY is its Study Instance UID, or its ID from `study list`.
    """
    with database():
        from webapp.studies import outcomes
        from webapp.studies.models import Study

        found = Study.objects.filter(**{"pk" if study.isdecimal() else "uid": study})
        ids = list(found.order_by("id").values_list("id", flat=True))
        if not ids:
            raise InputError(f"there is no study {study!r}")
        if len(ids) > 1:
            raise InputError(f"several studies have that UID; give one of their IDs: {ids}")
        outcomes.retry(ids[0], actor=operator())
    click.echo(f"Study {ids[0]} is queued.")
