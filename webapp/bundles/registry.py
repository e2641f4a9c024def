"""What a result's bundle said about itself, on any machine and after any upgrade."""

from functools import cache, lru_cache
from pathlib import Path

from django.conf import settings

from ml.bundles import MANIFEST, MODEL_CARD, SHIPPED, Bundle, Manifest, file_hash, seen_by
from ml.errors import BundleError
from ml.findings import BundleIdentity
from webapp.bundles.models import KnownBundle


def bundle_of(identity: BundleIdentity) -> Bundle:
    """Its rules, for scoring a stored track. It has no files: it cannot run a network."""
    return Bundle(Path(), _parsed(_text(identity, "manifest")), identity)


def model_card(identity: BundleIdentity) -> str:
    """Markdown, written by whoever made the bundle. Empty if it came without one."""
    return _text(identity, "card")


def remember(bundle: Bundle) -> KnownBundle:
    if known := KnownBundle.objects.filter(digest=bundle.identity.digest).first():
        return known
    seen = "\n".join(sorted(seen_by(bundle)))
    described = bundle.identity.model_dump() | _texts_in(bundle.folder) | {"seen": seen}
    return KnownBundle.objects.get_or_create(digest=bundle.identity.digest, defaults=described)[0]


def _text(identity: BundleIdentity, field: str) -> str:
    if local := _local_texts(settings.ENVIRONMENT.bundle).get(identity.digest):
        return local[field]
    for text in KnownBundle.objects.filter(digest=identity.digest).values_list(field, flat=True):
        return text
    raise BundleError(
        f"This site no longer has the bundle {identity.name} {identity.version}. "
        "An administrator can add it again."
    )


@cache
def _local_texts(configured: Path | None) -> dict[str, dict[str, str]]:
    """Beside the shipped bundle lie the manifests and cards of those that were shipped before."""
    folders = [*SHIPPED.parent.iterdir(), *([configured] if configured else [])]
    whole = [folder for folder in folders if (folder / MANIFEST).is_file()]
    return {file_hash(folder / MANIFEST): _texts_in(folder) for folder in whole}


def _texts_in(folder: Path) -> dict[str, str]:
    card = folder / MODEL_CARD
    return {
        "manifest": (folder / MANIFEST).read_text("utf-8"),
        "card": card.read_text("utf-8", "replace").replace("\0", "") if card.is_file() else "",
    }


@lru_cache(maxsize=16)
def _parsed(manifest: str) -> Manifest:
    return Manifest.model_validate_json(manifest)
