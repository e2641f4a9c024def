"""Where objects are kept. Names are ours alone: no header value becomes a path."""

from webapp.storage.backend import local_copies, open_object
from webapp.storage.keeping import Keeping

__all__ = ["Keeping", "local_copies", "open_object"]
