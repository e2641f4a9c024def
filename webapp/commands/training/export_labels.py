"""`clearlumen export-labels`"""

import sys
from pathlib import Path

import click

from ml.errors import InputError
from webapp.commands.shared import database, operator, print_table


@click.command("export-labels")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--videos/--no-videos", default=True, help="Blinded and signed scores need the videos."
)
@click.option(
    "--signed",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help="Only the N studies signed last.  [default: all]",
)
def command(out: Path, videos: bool, signed: int | None) -> None:
    """Write labels, blinded scores and signed reviews into the new folder OUT.

    `train`, `evaluate`, `fit-thresholds` and `fit-forest` read it. It names no patient.
    """
    with database():
        from webapp.audit.actions import Action
        from webapp.audit.trail import record
        from webapp.labelling.export.sheets import COLUMNS, as_files, studies_to_export
        from webapp.labelling.export.study import write_study
        from webapp.studies.models import Study

        if out.exists() and any(out.iterdir()):
            raise InputError(f"{out} is not empty. Choose another folder.")
        if not (studies := studies_to_export(videos, signed)):
            raise InputError("There is nothing to export yet: no label, score or signed study.")
        out.mkdir(parents=True, exist_ok=True)
        parts = []
        record(Action.EXPORTED, operator(), detail="Labels, under pseudonyms.", shown=studies)
        with click.progressbar(studies, label="Studies", file=sys.stderr) as bar:
            for pk in bar:
                study = Study.objects.get(pk=pk)
                rows, problem = write_study(study, out, videos)
                parts.append(rows)
                if problem:
                    click.echo(f"Incomplete: {study}: {problem}", err=True)
        for name, content in as_files(parts):
            (out / name).write_bytes(content)
    counts = {sheet: sum(len(rows.get(sheet, [])) for rows in parts) for sheet in COLUMNS}
    print_table(("SHEET", "ROWS"), [(out / f"{name}.csv", n) for name, n in counts.items() if n])
