"""`clearlumen evaluate`: compare a model bundle with labels and raters."""

from pathlib import Path
from typing import Literal, get_args

import click

from ml.datasets import Split
from ml.findings import Procedure
from webapp.commands.shared import (
    bundle_option,
    images_option,
    needs_extra,
    plain_errors,
    procedure_option,
)


@click.command("evaluate")
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Write the report, its tables and its figures here. Analyses are kept for the next run.",
)
@bundle_option
@images_option
@procedure_option("For sources that do not say.")
@click.option("--split", type=click.Choice(get_args(Split)), help="Only this split.")
@click.option("--seed", default=0, show_default=True, help="The seed that training split with.")
@click.option(
    "--consensus", type=click.Choice(["median", "mean"]), default="median", show_default=True
)
@click.option(
    "--reference",
    metavar="RATER",
    multiple=True,
    help="Make the consensus from this rater; repeat for several.  [default: every rater]",
)
def command(
    sources: tuple[Path, ...],
    out: Path,
    bundle: Path | None,
    images: Path | None,
    procedure: Procedure | None,
    split: str | None,
    seed: int,
    consensus: Literal["median", "mean"],
    reference: tuple[str, ...],
) -> None:
    """Compare a model bundle with labels and raters.

    Each source is a label sheet, a rater sheet, a labelled folder or a public data set.
    """
    with needs_extra("evaluate"):
        from clearlumen import load_model
        from clearlumen.batch.cache import CachedAnalyses
        from ml.datasets import rater_name
        from ml.evaluation import Panel, evaluate, read_cases, summary, write_report

    with plain_errors():
        cases = read_cases(sources, procedure, images, split, seed)
        model = load_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        panel = Panel(consensus, [rater_name(name) for name in reference])
        analyses = CachedAnalyses(out / "analyses", model)
        evaluation = evaluate(
            cases,
            model,
            panel,
            lambda path, *given: analyses.analyze([path], *given),
            kept=analyses.folder / "images.json",
        )
        page = write_report(evaluation, out)
    click.echo("\n".join([*summary(evaluation.sections), f"Report: {page}"]))
