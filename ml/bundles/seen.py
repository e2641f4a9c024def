"""Which of a site's studies a bundle has learnt from, so that it is never tested on them.

A study key is `PATIENT-STUDY`, two pseudonyms that only the exporting site can make.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from ml.bundles.bundle import Bundle, file_hash
from ml.errors import BundleError

SEEN = "seen.txt"
KEY_COLUMN = "study-key"


def study_key(text: str) -> str:
    """Strict, so that a real identifier in this column cannot end up in a bundle."""
    if not re.fullmatch("p[0-9a-f]{16}-s[0-9a-f]{16}", text.lower()):
        raise ValueError("expected a key as `clearlumen export-labels` writes it")
    return text.lower()


def seen_by(bundle: Bundle | None) -> set[str]:
    if bundle is None or SEEN not in bundle.manifest.sha256:
        return set()
    if file_hash(path := bundle.folder / SEEN) != bundle.manifest.sha256[SEEN]:
        raise BundleError(f"{path} does not match its hash in the manifest.")
    return set(path.read_text("ascii", "replace").split())


def write_seen(folder: Path, keys: Iterable[str | None]) -> dict[str, str]:
    """Returns what joins the manifest's hashes."""
    if not (known := sorted({key for key in keys if key})):
        return {}
    (folder / SEEN).write_text("\n".join(known) + "\n", "ascii")
    return {SEEN: file_hash(folder / SEEN)}
