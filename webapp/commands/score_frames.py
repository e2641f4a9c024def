"""`clearlumen score-frames`: score single images."""

import json
from collections import Counter
from pathlib import Path

import click
from PIL import Image

from clearlumen import StillScore, load_model
from clearlumen.api.images import stream_frame_scores
from ml.findings import Procedure
from webapp.commands.shared import bundle_option, plain_errors, procedure_option


@click.command("score-frames")
@click.argument("images", nargs=-1, required=True)
@procedure_option("What the images show.", required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object per line.")
@click.option(
    "--masks",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write <stem>.png here, 255 where content hides the mucosa.",
)
@bundle_option
def command(
    images: tuple[str, ...],
    procedure: Procedure,
    as_json: bool,
    masks: Path | None,
    bundle: Path | None,
) -> None:
    """Score single images, one line each, in order."""
    paths = [Path(image) for image in images]
    with plain_errors():
        if masks:
            _check_nothing_is_overwritten(paths, masks)
            masks.mkdir(parents=True, exist_ok=True)
        scores = stream_frame_scores(paths, procedure, load_model(bundle))
        for name, score in zip(images, scores, strict=True):
            if masks:
                Image.fromarray(score.mask()).convert("L").save(_mask_path(masks, Path(name)))
            click.echo(_as_json(name, score) if as_json else _as_text(name, score))


def _mask_path(masks: Path, image: Path) -> Path:
    return masks / f"{image.stem}.png"


def _check_nothing_is_overwritten(images: list[Path], masks: Path) -> None:
    sources = {image.resolve() for image in images}
    for target, count in Counter(_mask_path(masks, Path(i)) for i in set(images)).items():
        if count > 1:
            raise click.ClickException(f"{count} images would share the mask {target}.")
        if target.resolve() in sources:
            raise click.ClickException(f"A mask would overwrite the image {target}.")


def _as_json(name: str, score: StillScore) -> str:
    line: dict[str, object] = {
        "path": name,
        "usable": score.usable,
        "visibility": round(score.visibility, 4),
        "bowel": round(score.frame.bowel, 4),
    }
    if score.bbps_probabilities:
        line["bbps"] = score.bbps
        line["bbps_probabilities"] = [round(p, 7) for p in score.bbps_probabilities]
        line["enhanced"] = round(score.frame.enhanced, 4)
        line["therapy"] = round(score.frame.therapy, 4)
    return json.dumps(line)


def _as_text(name: str, score: StillScore) -> str:
    bbps = "" if score.bbps is None else f"BBPS {score.bbps}, "
    return f"{name}: {bbps}{score.visibility:.0%} visible{'' if score.usable else ', unusable'}"
