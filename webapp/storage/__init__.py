"""Where objects are kept. Names are ours alone: no header value becomes a path."""

from webapp.storage.backend import local_copies, open_object
from webapp.storage.staging import StagedFiles

__all__ = ["StagedFiles", "local_copies", "open_object"]
