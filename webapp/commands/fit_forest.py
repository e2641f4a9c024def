"""`clearlumen fit-forest`: learn raters' CC-Clear scores, as the capsule paper does."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ml.errors import InputError
from ml.findings import Procedure
from webapp.commands.shared import bundle_option, open_model, plain_errors, print_table

if TYPE_CHECKING:
    from ml.runtime.model import Model
    from ml.track import Track


@click.command("fit-forest")
@click.argument("ratings", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Write the copy of the bundle here.",
)
@bundle_option
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where the videos that the sheet names lie.  [default: beside the sheet]",
)
@click.option("--rater", help="Keep this rater's forest.  [default: that of the consensus]")
def command(
    ratings: Path, out: Path, bundle: Path | None, images: Path | None, rater: str | None
) -> None:
    """Fit a CC-Clear forest to raters' scores of capsule clips.

    Prints how well each classifier agrees with each rater, and writes a copy of the bundle
    that uses the forest in place of the thresholds.
    """
    try:
        from ml.runtime.bundle import MANIFEST
        from ml.training import forest, forest_bundle
        from ml.training.datasets.ratings import rater_name, read_ratings
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"{error.name} is missing. Install Clearlumen with its extra: clearlumen[evaluate]"
        ) from error

    with plain_errors():
        if (out / MANIFEST).exists():
            raise InputError(f"{out} already holds a bundle. Choose another folder.")
        rater = None if rater is None else rater_name(rater)
        rated = read_ratings(ratings, Procedure.CAPSULE, images)
        forest.check_ratings(rated, rater)
        model = open_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        clips = list(forest.read_clips(rated, partial(_track, model)))
        trees = forest.fit_forest(clips, rater)
        table = forest_bundle.comparison(clips)
        section = forest_bundle.card_section(clips, rater, table)
        forest_bundle.write_bundle(model.bundle, trees, section, out)
    click.echo(forest_bundle.describe(clips))
    print_table(table[0], table[1:])
    click.echo(f"Bundle: {out}\nUse it only if the forest agrees better than the thresholds do.")


def _track(model: "Model", path: Path) -> "Track":
    from dicom_node.header import is_dicom
    from ml.analysis import analyse
    from ml.video.recording import video_file
    from webapp.examination import examine

    if is_dicom(path):
        return examine([path], model, Procedure.CAPSULE).analysis.track
    return analyse([video_file(path)], model, Procedure.CAPSULE).track
