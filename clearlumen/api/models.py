"""The model that a call uses, and the arguments that all calls share."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from ml.bundles.bundle import load_bundle
from ml.errors import InputError
from ml.findings import Procedure
from ml.runtime.model import Device, Model, choose_device

StrPath = str | os.PathLike[str]
_VARIABLES = ("CLEARLUMEN_BUNDLE", "CLEARLUMEN_DEVICE")


def load_model(bundle: StrPath | None = None, device: Device | None = None) -> Model:
    """Load a model bundle's folder, to pass as `model` to `analyze` or `score_frames`.

    The defaults are CLEARLUMEN_BUNDLE, or else the shipped bundle, and CLEARLUMEN_DEVICE.
    """
    usual_bundle, usual_device = map(os.environ.get, _VARIABLES)
    chosen: Any = device or usual_device or "auto"
    if chosen not in get_args(Device):
        name = "device" if device else "CLEARLUMEN_DEVICE"
        raise InputError(f"{name}: Input should be 'auto', 'cpu' or 'cuda'")
    folder = bundle or usual_bundle
    return Model(load_bundle(Path(folder) if folder else None), choose_device(chosen))


def default_model() -> Model:
    """Loaded once, for as long as the variables stay the same."""
    return _loaded_for(*map(os.environ.get, _VARIABLES))


@lru_cache(maxsize=1)
def _loaded_for(*_variables: str | None) -> Model:
    return load_model()


def as_procedure(name: str) -> Procedure:
    try:
        return Procedure(name.lower())
    except ValueError:
        raise InputError(f"The procedure is colonoscopy or capsule, not {name!r}.") from None
