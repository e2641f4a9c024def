"""Score bowel preparation from Python: `analyze` for recordings, `score_frames` for images.

The public names are listed in `__init__.pyi`. Each loads on first use, and none needs Django.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
