"""`clearlumen study`"""

import json
from typing import TYPE_CHECKING, Any

import click

from ml.errors import InputError
from webapp.commands.shared import database, operator, print_table

if TYPE_CHECKING:
    from django.forms import Form

    from webapp.studies.models import Study

COLUMNS = ("id", "study_uid", "state", "procedure", "verdict", "reason")

with_reason = click.option("--reason", required=True, help="Why. It goes in the audit trail.")


@click.group()
def command() -> None:
    """List the studies received; retry, correct or withdraw one.

    STUDY is a Study Instance UID, or an ID from `study list`.
    """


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
    """Analyse a failed or skipped study again, or send an undelivered result now."""
    with database():
        from webapp.studies import outcomes

        outcomes.retry(pk := _find(study).pk, actor=operator())
    click.echo(f"Study {pk} is queued.")


@command.command()
@click.argument("study")
@with_reason
def withdraw(study: str, reason: str) -> None:
    """Take a study out of the lists and rates, and tell the archives that hold its result.

    They are sent the reason, so name no patient in it.
    """
    with database():
        from webapp.studies import misfiled

        misfiled.withdraw(pk := _find(study).pk, _checked(reason), actor=operator())
    click.echo(f"Study {pk} is withdrawn.")


@command.command()
@click.argument("study")
@with_reason
def reinstate(study: str, reason: str) -> None:
    """Bring a withdrawn study back, and analyse it afresh."""
    with database():
        from webapp.studies import misfiled

        misfiled.reinstate(pk := _find(study).pk, _checked(reason), actor=operator())
    click.echo(f"Study {pk} is queued.")


@command.command("correct-patient")
@click.argument("study")
@click.option("--family-name")
@click.option("--given-name")
@click.option("--patient-id")
@click.option("--issuer", help="The issuer of the ID.")
@click.option("--birth-date", metavar="YYYY-MM-DD")
@click.option("--sex", metavar="F|M|O")
@with_reason
def correct_patient(study: str, **options: str | None) -> None:
    """File a study under other details, and tell the archives that hold its result.

    A detail that is left out stays as it is, and an empty one is cleared.
    """
    with database():
        from webapp.studies import misfiled
        from webapp.studies.forms import CorrectionForm

        found = _find(study)
        given = {name: value for name, value in options.items() if value is not None}
        form = CorrectionForm(found, CorrectionForm.filed_as(found) | given)
        reason = _valid(form)["reason"]
        misfiled.correct_patient(found, form.patient(), reason, actor=operator())
    click.echo(f"The patient of study {found.pk} is corrected.")


def _find(study: str) -> "Study":
    from webapp.studies.models import Study

    found = list(Study.objects.filter(**{"pk" if study.isdecimal() else "uid": study}))
    if not found:
        raise InputError(f"there is no study {study!r}")
    if len(found) > 1:
        ids = sorted(each.pk for each in found)
        raise InputError(f"several studies have that UID; give one of their IDs: {ids}")
    return found[0]


def _checked(reason: str) -> str:
    from webapp.studies.forms import ReasonForm

    return _valid(ReasonForm({"reason": reason}))["reason"]


def _valid(form: "Form") -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise InputError(f"--{name.replace('_', '-')}: {errors[0]}")
    return form.cleaned_data
