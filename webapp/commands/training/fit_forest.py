"""`clearlumen fit-forest`: learn raters' CC-Clear scores, as the capsule paper does."""

from pathlib import Path

import click

from ml.findings import Procedure
from webapp.commands.shared import (
    bundle_option,
    copy_option,
    images_option,
    needs_extra,
    plain_errors,
    print_table,
)


@click.command("fit-forest")
@click.argument("ratings", type=click.Path(path_type=Path))
@copy_option
@bundle_option
@images_option
@click.option("--rater", help="Keep this rater's forest.  [default: that of the consensus]")
def command(
    ratings: Path, out: Path, bundle: Path | None, images: Path | None, rater: str | None
) -> None:
    """Fit a CC-Clear forest to raters' scores of capsule clips.

    Prints how well each classifier agrees with each rater, and writes a copy of the bundle
    that uses the forest in place of the thresholds.
    """
    with needs_extra("evaluate"):
        from clearlumen import load_model
        from clearlumen.examination import analyse_file
        from ml.datasets import rater_name, read_for_fitting
        from ml.training import (
            check_no_bundle_in,
            check_ratings,
            describe_clips,
            forest_amendment,
            read_clips,
            write_amended,
        )

    with plain_errors():
        check_no_bundle_in(out)
        rater = None if rater is None else rater_name(rater)
        rated = read_for_fitting(ratings, Procedure.CAPSULE, images)
        check_ratings(rated, rater)
        model = load_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        clips = list(
            read_clips(rated, lambda path: analyse_file(path, model, Procedure.CAPSULE).track)
        )
        amendment = forest_amendment(clips, rater, rated)
        write_amended(model.bundle, amendment, out)
    click.echo(describe_clips(clips))
    print_table(amendment.table[0], amendment.table[1:])
    click.echo(f"Bundle: {out}\nUse it only if the forest agrees better than the thresholds do.")
