"""Compare the classifiers for every rater, and write a bundle that holds the forest."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from tqdm import tqdm

from ml.runtime.bundle import MANIFEST, Bundle, load_bundle
from ml.runtime.manifest import CapsuleRules, Tree
from ml.training.forest import Clip, compare

Table = list[list[str]]  # the heading first
MODEL_CARD = "MODEL_CARD.md"
CARD_HEADING = "\n## CC-Clear forest\n"
VERSION_SUFFIX = "+forest"


def comparison(clips: Sequence[Clip]) -> Table:
    raters = sorted({name for clip in clips for name in clip.rated.scores})
    # One rater is the consensus.
    targets = [*raters, None] if len(raters) > 1 else [None]
    *each, agreed = (
        compare(clips, r) for r in tqdm(targets, "Comparing", leave=False, disable=None)
    )
    table = [["method", *([*raters, "raters' mean"] if each else []), "consensus"]]
    for method in agreed:
        kappas = [column[method] for column in each]
        if each:
            known = [value for value in kappas if value is not None]
            kappas.append(fmean(known) if known else None)
        kappas.append(agreed[method])
        table.append([method, *("-" if value is None else f"{value:.3f}" for value in kappas)])
    return table


def describe(clips: Sequence[Clip]) -> str:
    patients = len({clip.rated.group for clip in clips})
    kinds = " and ".join(sorted({clip.rated.kind for clip in clips}))
    return (
        f"Cohen's kappa on patients left out of the fit: {len(clips)} clips of {patients} "
        f"patients, with {kinds} scores."
    )


def write_bundle(bundle: Bundle, forest: list[Tree], card_section: str, out: Path) -> Bundle:
    """The manifest goes last, so a folder that has one is whole."""
    for name in bundle.manifest.sha256:
        shutil.copyfile(bundle.folder / name, out / name)
    former = bundle.folder / MODEL_CARD
    card = former.read_text("utf-8").partition(CARD_HEADING)[0] if former.exists() else ""
    (out / MODEL_CARD).write_text(f"{card}{CARD_HEADING}\n{card_section}\n", "utf-8")
    version = bundle.manifest.version.removesuffix(VERSION_SUFFIX) + VERSION_SUFFIX
    changes = {"version": version, "capsule": CapsuleRules(forest=forest)}
    manifest = bundle.manifest.model_copy(update=changes)
    (out / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
    return load_bundle(out)


def card_section(clips: Sequence[Clip], rater: str | None, table: Table) -> str:
    heading, *rows = table
    lines = (f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))
    purpose = (
        "This copy scores capsule clips with a random forest, in place of the CC-Clear "
        f"thresholds. It was fitted to the scores of {rater or 'the consensus'}. "
        "Any section above, digest included, describes the bundle that was copied."
    )
    return "\n\n".join([purpose, describe(clips), "\n".join(lines)])
