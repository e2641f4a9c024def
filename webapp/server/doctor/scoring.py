"""The GPU and the model bundle."""

from collections.abc import Iterator

from django.conf import settings

from ml.bundles import SHIPPED, Bundle
from ml.runtime import choose_device, gpu_obstacle, load_model
from webapp.bundles.archive import open_checked
from webapp.bundles.models import Activation
from webapp.server.children import visible_gpus
from webapp.server.doctor.findings import Finding, fault, fine, warning
from webapp.storage.backend import backend


def check_gpu() -> Iterator[Finding]:
    wanted, gpus = settings.ENVIRONMENT.device, visible_gpus()
    if choose_device(wanted) == "cuda":
        yield fine(f"CUDA is used, on {len(gpus)} GPUs.")
    elif gpus and wanted == "auto":
        yield warning(
            f"There is a GPU, but CUDA is not used, since {gpu_obstacle()}.",
            "See GPUs in docs/reference/deployment.md, or set CLEARLUMEN_DEVICE=cpu.",
        )
    else:
        yield fine("None is used: analysis runs on the CPU.")


def check_bundle() -> Iterator[Finding]:
    bundle = open_checked(settings.ENVIRONMENT.bundle or SHIPPED)
    _try_out(bundle)
    yield fine(f"{bundle.manifest.name} {bundle.manifest.version} matches its hashes, and runs.")


def check_activated_bundle() -> Iterator[Finding]:
    """Unpacking it would write in the home, so this takes the workers' word for its state."""
    activation = Activation.objects.select_related("bundle").last()
    if settings.ENVIRONMENT.bundle or not (known := activation and activation.bundle):
        return
    if known.problem or not (known.archive and backend.holds(known.archive.name)):
        cause = known.problem or "Its stored copy is missing."
        yield fault(f"{known} is active. {cause}", "Add it again, or activate another.")
    else:
        yield fine(f"{known} is active, and stored.")


def _try_out(bundle: Bundle) -> None:
    device = "auto" if settings.ENVIRONMENT.device == "cuda" else settings.ENVIRONMENT.device
    load_model(bundle, device).warm_up()  # the GPU has a check of its own
