"""Copy a bundle with other rules and the same networks."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ml.bundles.bundle import MANIFEST, MODEL_CARD, Bundle, save_manifest
from ml.bundles.seen import seen_by, write_seen
from ml.datasets.ratings import Rated
from ml.errors import InputError
from ml.evaluation import markdown

CAVEAT = "The digest and figures above describe the bundle that was copied."


@dataclass(frozen=True)
class Amendment:
    tag: str  # joins the version
    rules: dict[str, object]  # fields of the manifest
    heading: str  # of its section in the model card,
    text: str
    table: Sequence[Sequence[str]]  # with the heading row first
    fitted_on: Sequence[Rated] = ()


def check_no_bundle_in(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        raise InputError(f"{folder} already holds a bundle. Choose another folder.")


def write_amended(bundle: Bundle, amendment: Amendment, out: Path) -> Bundle:
    for name in bundle.manifest.sha256:
        shutil.copyfile(bundle.folder / name, out / name)
    former = bundle.folder / MODEL_CARD
    card = former.read_text("utf-8") if former.exists() else ""
    outdated = rf"(?s)\n## {re.escape(amendment.heading)}\n.*?(?=\n## |\Z)"
    (out / MODEL_CARD).write_text(re.sub(outdated, "", card) + _section(amendment), "utf-8")
    suffix = f"+{amendment.tag}"
    version = bundle.manifest.version.replace(suffix, "") + suffix
    seen = write_seen(out, [*seen_by(bundle), *(item.study_key for item in amendment.fitted_on)])
    changes = {"version": version, "sha256": bundle.manifest.sha256 | seen, **amendment.rules}
    return save_manifest(out, bundle.manifest.model_copy(update=changes))


def _section(amendment: Amendment) -> str:
    heading, *rows = amendment.table
    table = markdown.table(heading, rows)
    return f"\n## {amendment.heading}\n\n{amendment.text} {CAVEAT}\n\n{table}\n"
