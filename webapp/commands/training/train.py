"""`clearlumen train`: make a model bundle from labelled frames."""

import re
from pathlib import Path
from typing import Any, Literal

import click

from ml.findings import Procedure
from webapp.commands.shared import (
    images_option,
    needs_extra,
    plain_errors,
    procedure_option,
)
from webapp.config.environment import read_environment

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("train")
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", type=FOLDER, required=True, help="Write the bundle here.")
@images_option
@procedure_option("For sources that do not say.")
@click.option("--architecture", type=click.Choice(["fast", "paper"]), default="fast")
@click.option(
    "--from",
    "start",
    metavar="BUNDLE|imagenet",
    help="What to start from.  [default: the shipped bundle for fast, imagenet for paper]",
)
@click.option("--name", help="The bundle's name.  [default: its folder's]")
@click.option("--steps", type=click.IntRange(1), help="Batches to train each network on.")
@click.option("--batch-size", type=click.IntRange(2))
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--work", type=FOLDER, help="Checkpoints and the report.  [default: OUT.work]")
@click.option(
    "--card-notes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Markdown whose `## ` sections are added to the model card.",
)
@click.option(
    "--capsule-network",
    type=click.Choice(["transunet", "noorda", "resnet50", "vit"]),
    help="For paper: a patch-classifier baseline in place of TransUNet.",
)
@click.option("--freeze-encoder", is_flag=True, help="For paper: train only the new layers.")
def command(
    sources: tuple[Path, ...],
    out: Path,
    images: Path | None,
    procedure: Procedure | None,
    architecture: Literal["fast", "paper"],
    start: str | None,
    name: str | None,
    work: Path | None,
    card_notes: Path | None,
    **settings: Any,
) -> None:
    """Train a model bundle. Run the same command again to resume.

    Each source is a label sheet, a labelled folder or a public data set.
    """
    if architecture == "fast" and (settings["capsule_network"] or settings["freeze_encoder"]):
        raise click.UsageError("--capsule-network and --freeze-encoder need --architecture paper.")
    with needs_extra("train"):
        from ml.bundles import load_bundle
        from ml.datasets import read_sources
        from ml.training import Request, train_bundle

    with plain_errors():
        fresh = start == "imagenet" or (start is None and architecture == "paper")
        out = out.resolve()
        request = Request(
            out=out,
            work=work or out.with_name(f"{out.name}.work"),
            name=name or out.name,
            architecture=architecture,
            base=None if fresh else load_bundle(Path(start) if start else None),
            device=read_environment().device,
            notes=_sections(card_notes.read_text("utf-8")) if card_notes else {},
            **settings,
        )
        frames = read_sources(sources, procedure, images)
        bundle = train_bundle(frames, request)
    click.echo(f"Report: {request.work / 'report' / 'report.html'}")
    click.echo(f"Bundle: {bundle.folder}\nTo use it, see `clearlumen bundle add`.")


def _sections(markdown: str) -> dict[str, str]:
    _, *parts = re.split(r"^## (.+)$", markdown, flags=re.MULTILINE)
    return {heading: text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}
