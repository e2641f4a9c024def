"""`clearlumen analyze`: no server, database or Django."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import clearlumen
from ml.errors import InputError
from ml.findings import Procedure
from webapp.commands.shared import bundle_option, plain_errors, printable, procedure_option

if TYPE_CHECKING:
    from clearlumen.batch.table import TableRow

PATH = click.Path(path_type=Path, readable=False)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--table",
    type=PATH,
    metavar="FILE",
    help="Score every recording in the paths into this CSV or XLSX file, one row each. "
    "Run the same command again to resume.",
)
@procedure_option("Override the detection.")
@click.option(
    "--landmarks",
    metavar="A[,B,C]|SHEET",
    help="When the right, transverse and left segments start, or the cecum alone: "
    "in seconds, m:ss or h:mm:ss. Taken as certain. With --table, a sheet can give each file's.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the DICOM results, the per-frame scores and the timeline there.",
)
@bundle_option
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    table: Path | None,
    procedure: Procedure | None,
    landmarks: str | None,
    out: Path | None,
    bundle: Path | None,
) -> None:
    """Score a DICOM or plain video file, or a folder of one study; with --table, any number.

    Any verdict exits with 0, and so does a table in which some rows are errors.
    """
    with plain_errors():
        if table and as_json:
            raise InputError("Choose --json for one recording, or --table for several.")
        if table:
            return _score_many(paths, table, procedure, landmarks, out, bundle)
        if len(paths) > 1:
            raise InputError("To score several files or folders, add --table scores.csv.")
        model = clearlumen.load_model(bundle)
        result = clearlumen.analyze(
            paths[0], procedure=procedure, landmarks=landmarks, out=out, model=model
        )
    if out and result.skip_reason:
        click.echo("There is nothing to score, so no results were written.", err=True)
    click.echo(result.model_dump_json() if as_json else str(result))


def _score_many(
    paths: tuple[Path, ...],
    table: Path,
    procedure: Procedure | None,
    landmarks: str | None,
    out: Path | None,
    bundle: Path | None,
) -> None:
    from clearlumen.batch.run import score_into_table

    model = clearlumen.load_model(bundle)
    rows = score_into_table(paths, table, model, procedure, landmarks, out, _show_progress)
    failed = sum(bool(row.error) for row in rows)
    click.echo(f"{printable(table)}: {len(rows) - failed} scored, {failed} with an error.")


def _show_progress(row: "TableRow", done: int, count: int) -> None:
    said = row.error or row.cells["verdict"]
    click.echo(printable(f"[{done}/{count}] {row.entry.path}: {said}"), err=True)
