"""`clearlumen evaluate`: compare a model bundle with labels and raters."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import click

from ml.findings import Findings, Procedure
from ml.training.datasets.frame import Split
from webapp.commands.shared import bundle_option, open_model, plain_errors

if TYPE_CHECKING:
    from ml.runtime.model import Model
    from ml.segments import Landmarks


@click.command("evaluate")
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Write report.html and evaluation.json here.",
)
@bundle_option
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the files that a sheet names lie.  [default: beside the sheet]",
)
@click.option(
    "--procedure",
    type=click.Choice([procedure.value for procedure in Procedure]),
    help="For sources that do not say.",
)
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
    procedure: str | None,
    split: str | None,
    seed: int,
    consensus: Literal["median", "mean"],
    reference: tuple[str, ...],
) -> None:
    """Compare a model bundle with labels and raters.

    Each source is a label sheet, a rater sheet, a labelled folder or a public data set.
    """
    try:
        from ml.evaluation.raters import Panel
        from ml.evaluation.report import write_report
        from ml.evaluation.sources import evaluate, read_cases
        from ml.evaluation.wording import summary
        from ml.training.datasets.ratings import rater_name
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"{error.name} is missing. Install Clearlumen with its extra: clearlumen[evaluate]"
        ) from error

    with plain_errors():
        cases = read_cases(
            sources, Procedure(procedure) if procedure else None, images, split, seed
        )
        model = open_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        panel = Panel(consensus, [rater_name(name) for name in reference])
        evaluation = evaluate(cases, model, panel, partial(_findings, model))
        page = write_report(evaluation, out)
    click.echo("\n".join([*summary(evaluation.sections), f"Report: {page}"]))


def _findings(
    model: "Model", path: Path, procedure: Procedure, landmarks_s: "Landmarks | None"
) -> Findings:
    from pydicom.misc import is_dicom

    from ml.analysis import analyse
    from ml.video.recording import video_file

    if not is_dicom(path):
        return analyse([video_file(path)], model, procedure, landmarks_s).findings
    from webapp.examination import examine

    return examine([path], model, procedure, landmarks_s).analysis.findings
