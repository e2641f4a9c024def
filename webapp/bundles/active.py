"""The model that scores new studies."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from ml.bundles import Bundle, load_bundle
from ml.errors import BundleError
from webapp.bundles.archive import fetch
from webapp.bundles.models import Activation, KnownBundle, WorkersOwn
from webapp.bundles.registry import remember
from webapp.common.outages import StorageError

if TYPE_CHECKING:
    from ml.runtime import Model

DAMAGED = "Its stored copy is missing or damaged. Add it again."

_load_once = cache(load_bundle)


def own_bundle() -> Bundle:
    """On this machine's disk: that of CLEARLUMEN_BUNDLE, or else the shipped one."""
    return _load_once(settings.ENVIRONMENT.bundle)


def shipped_bundle() -> Bundle:
    return _load_once(None)


def workers_own() -> WorkersOwn:
    """Until a worker has reported, this machine stands in for it."""
    return WorkersOwn.objects.select_related("bundle").first() or _here()


def chosen_bundle(steps_back: int = 0) -> KnownBundle:
    """What administrators chose, whether or not CLEARLUMEN_BUNDLE overrules it."""
    activation = Activation.objects.select_related("bundle").reverse()[steps_back:].first()
    return (activation and activation.bundle) or remember(shipped_bundle())


def active_bundle() -> KnownBundle:
    own = workers_own()
    return own.bundle if own.pinned else chosen_bundle()


def worker_model() -> "Model":
    """Asked anew for each study, so that an activation needs no restart."""
    own = _here()
    if not WorkersOwn.objects.filter(bundle=own.bundle, pinned=own.pinned).exists():
        WorkersOwn.objects.update_or_create(
            pk=1, defaults={"bundle": own.bundle, "pinned": own.pinned}
        )
    known = own.bundle if own.pinned else chosen_bundle()
    try:
        return model_of(known)
    except (BundleError, FileNotFoundError) as error:
        # As in any outage, studies wait: no other bundle may stand in, and none is at fault.
        KnownBundle.objects.filter(pk=known.pk).update(problem=DAMAGED)
        raise StorageError(f"the stored copy of the bundle {known} is damaged") from error


def model_of(known: KnownBundle) -> "Model":
    return _model(known.digest)


def _here() -> WorkersOwn:
    return WorkersOwn(bundle=remember(own_bundle()), pinned=bool(settings.ENVIRONMENT.bundle))


@lru_cache(maxsize=2)  # the active one, and one on trial or in a comparison
def _model(digest: str) -> "Model":
    from ml.runtime import load_model

    on_disk = (each() for each in (own_bundle, shipped_bundle))
    bundle = next((each for each in on_disk if each.identity.digest == digest), None)
    bundle = bundle or fetch(KnownBundle.objects.get(digest=digest))
    return load_model(bundle, settings.ENVIRONMENT.device)
