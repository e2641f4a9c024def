"""Pictures drawn by code, for the demo and for training. Never for evaluation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
