"""`clearlumen fit-thresholds`: fit the BBPS segment rule to a site's own raters."""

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


@click.command("fit-thresholds")
@click.argument("ratings", type=click.Path(path_type=Path))
@copy_option
@bundle_option
@images_option
def command(ratings: Path, out: Path, bundle: Path | None, images: Path | None) -> None:
    """Refit the shares of frames at 0 and at 1 that make a segment dirty.

    RATINGS holds raters' scores for the segments of whole colonoscopies.
    """
    with needs_extra("evaluate"):
        from clearlumen import load_model
        from clearlumen.examination import analyse_file
        from ml.datasets import read_for_fitting
        from ml.training import check_no_bundle_in, thresholds_amendment, write_amended

    with plain_errors():
        check_no_bundle_in(out)
        rated = read_for_fitting(ratings, Procedure.COLONOSCOPY, images)
        model = load_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        amendment = thresholds_amendment(
            rated,
            lambda path, *given: analyse_file(path, model, *given).findings,
            model.bundle.manifest.colonoscopy,
        )
        write_amended(model.bundle, amendment, out)
    click.echo(amendment.text)
    print_table(amendment.table[0], amendment.table[1:])
    click.echo(f"Bundle: {out}")
