"""`clearlumen fit-thresholds`: fit the BBPS segment rule to a site's own raters."""

from pathlib import Path

import click

from ml.findings import Procedure
from webapp.commands.shared import (
    bundle_option,
    copy_option,
    images_option,
    needs_extra,
    open_model,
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
        from clearlumen.examination import analyse_file
        from ml.datasets.ratings import read_for_fitting
        from ml.training import thresholds
        from ml.training.amendment import Amendment, check_no_bundle_in, write_amended

    with plain_errors():
        check_no_bundle_in(out)
        rated = read_for_fitting(ratings, Procedure.COLONOSCOPY, images)
        model = open_model(bundle)
        out.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made fails before the work
        segments = thresholds.read_segments(
            rated, lambda path, *given: analyse_file(path, model, *given).findings
        )
        result = thresholds.refit(segments, model.bundle.manifest.colonoscopy)
        text = (
            f"A segment scores 0 above {result.rules.zero_share:.0%} of frames at 0, and 1 above "
            f"{result.rules.one_share:.0%} at 1. "
            "The refitted row is for patients left out of the fit."
        )
        table = thresholds.comparison(segments, result)
        rules: dict[str, object] = {"colonoscopy": result.rules}
        write_amended(
            model.bundle, Amendment("thresholds", rules, "Segment rule", text, table, rated), out
        )
    click.echo(text)
    print_table(table[0], table[1:])
    click.echo(f"Bundle: {out}")
