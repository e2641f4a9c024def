"""The bundles as the page and the command list them."""

from dataclasses import dataclass

from ml.errors import BundleError
from webapp.bundles.active import active_bundle, chosen_bundle, shipped_bundle
from webapp.bundles.models import KnownBundle
from webapp.bundles.switching import why_unusable


@dataclass(frozen=True)
class Entry:
    known: KnownBundle
    is_active: bool
    is_chosen: bool
    is_shipped: bool
    why_unusable: str

    @property
    def state(self) -> str:
        if self.is_active:
            return "active"
        if self.known.due_at and self.why_unusable:
            return "on trial"
        return "unusable" if self.why_unusable else "ready"


def listed() -> list[Entry]:
    active, chosen, shipped = active_bundle(), chosen_bundle(), shipped_bundle().identity
    return [
        Entry(
            known, known == active, known == chosen, known.identity == shipped, why_unusable(known)
        )
        for known in KnownBundle.objects.defer("manifest", "card", "seen")
    ]


def find(name: str) -> KnownBundle:
    """By its name, its name and version, or the start of its digest."""
    found = [
        entry.known
        for entry in listed()
        if name in (entry.known.name, str(entry.known))
        or (len(name) >= 6 and entry.known.digest.startswith(name))
        or (name == "shipped" and entry.is_shipped)
    ]
    if not found:
        raise BundleError(f"No bundle is called {name}. See `clearlumen bundle list`.")
    if len(found) > 1:
        digests = ", ".join(known.short_digest for known in found)
        raise BundleError(f"{len(found)} bundles are called {name}. Give a digest: {digests}.")
    return found[0]
