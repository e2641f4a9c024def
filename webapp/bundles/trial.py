"""Run a bundle on drawn pictures, as an analysis would, before any study depends on it."""

import numpy as np

from ml.bundles import Bundle
from ml.errors import BundleError, DeviceError, InputError
from ml.findings import Procedure
from ml.pipeline import analyse
from ml.runtime import Model, load_model
from ml.synthetic import draw_colon
from ml.video import FrameSequence, resize
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record
from webapp.bundles.archive import unzipped
from webapp.bundles.models import Activation, KnownBundle
from webapp.config.environment import read_environment
from webapp.storage import local_copies

FRAMES = 8


def try_stored(known: KnownBundle) -> None:
    """It comes before any study, since a command's own trial may have used another device."""
    try:
        with local_copies([known.archive.name]) as (path,), unzipped(path) as bundle:
            try_out(bundle)
    except BundleError as error:
        if Activation.objects.filter(bundle=known).delete()[0]:
            record(Action.BUNDLE_CHANGED, SYSTEM, detail=f"Withdrew {known}. {error}")
        raise
    known.release(passed_trial=True)


def try_out(bundle: Bundle) -> None:
    model = load_model(bundle, read_environment().device)
    if not model.bundle.manifest.networks:
        raise BundleError("It has no network.")
    for procedure in model.bundle.manifest.networks:
        try:
            _run(model, procedure)
        except (InputError, DeviceError):  # a failing GPU is not the bundle's fault
            raise
        except Exception as error:  # the runtimes' errors share no class
            cause = str(error).replace(f"{model.bundle.folder}/", "").partition("\n")[0]
            raise BundleError(
                f"Its {procedure} network does not run: {type(error).__name__}: {cause[:200]}"
            ) from error


def _run(model: Model, procedure: Procedure) -> None:
    random, side = np.random.default_rng(0), model.input_size(procedure)
    frames = [draw_colon(random, 128, n % 4).pixels for n in range(FRAMES)]
    outputs = model.run(procedure, np.stack([resize(frame, side, side) for frame in frames]))
    for name, values in outputs.items():
        # A mask of NaN would hide nothing, and so read as a clean bowel.
        if not (np.abs(values - 0.5) <= 0.501).all():
            raise BundleError(f"The {procedure} network's `{name}` is not a probability.")
    analyse([FrameSequence(frames.__getitem__, range(FRAMES))], model, procedure)
