"""`python -m benchmarks`"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import analysis, network, report, single_images
from benchmarks.inputs import Inputs
from benchmarks.plan import Plan, quick_plan
from benchmarks.playback import playback
from benchmarks.same_answer import same_answer
from benchmarks.timing import CHECKOUT, SHORT_S, BenchmarkError
from benchmarks.waits.late import late_recording
from benchmarks.waits.row import waits

ROWS: dict[str, Callable[[Plan], report.Table]] = {
    "colonoscopy": analysis.colonoscopy,
    "no-b-frames": analysis.no_b_frames,
    "capsule": analysis.capsule,
    "576p": analysis.standard_definition,
    "table": analysis.table,
    "receive": network.receive,
    "receive-images": single_images.receive_images,
    "image-study": single_images.image_study,
    "turnaround": network.turnaround,
    "late": late_recording,
    "waits": waits,
    "same-answer": same_answer,
    "playback": playback,
    "wide": analysis.wide,
    "gpu": analysis.gpu,
}
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
METHOD = (
    f"Times are of whole commands, start-up included. One that takes under {SHORT_S} s is the "
    "median of three. Memory is the peak resident size. The recordings are synthetic: real stills "
    "with made-up motion."
)
QUICK = "A quick run on tiny inputs, each timed once. It checks the harness: quote none of it."


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option(
    "--work",
    type=FOLDER,
    default=Path.home() / ".cache/clearlumen-benchmarks",
    help="Keeps the inputs, about 5 GB. Received files are written here too, so use a real disk.",
)
@click.option(
    "--shared",
    type=FOLDER,
    default=CHECKOUT.parent / "shared",
    help="Holds tools/make_study.py and the stills under data/.",
)
@click.option("--quick", is_flag=True, help="Tiny inputs, to check the harness.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(rows: tuple[str, ...], work: Path, shared: Path, quick: bool, as_json: bool) -> None:
    """Measure the rows named, or all of them, each beside its baseline. Needs Linux.

    Exits with status 1 if a row fails to run. A missed target is only reported.
    """
    plan = (quick_plan if quick else Plan)(Inputs(work, shared))
    method, hardware = QUICK if quick else METHOD, report.hardware()
    if not as_json:
        click.echo("".join(f"- {name}: {value}\n" for name, value in hardware.items()))
        click.echo(f"{method}\n")
    tables, failed = {}, False
    for name in rows or ROWS:
        try:
            tables[name] = ROWS[name](plan)
        except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
            tables[name], failed = report.not_measured(str(error)), True
        if not as_json:
            click.echo(report.as_markdown(name, tables[name]))
    if as_json:
        data = {name: report.as_data(table) for name, table in tables.items()}
        click.echo(json.dumps({"hardware": hardware, "method": method, "rows": data}, indent=1))
    sys.exit(failed)


if __name__ == "__main__":
    main()
