"""From a track to a verdict. Pure functions over arrays: no network runs here."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
