"""How we name ourselves and the objects that we make."""

import uuid
from importlib.metadata import version

from pydicom.uid import UID

MANUFACTURER = "Clearlumen"
SOFTWARE_VERSION = version("clearlumen")

_NAMESPACE = uuid.UUID("6f1d0c52-83b7-4a0e-9d35-c47be2a9f618")


def derived_uid(*parts: str) -> UID:
    """The same parts always give the same UID (PS3.5 B.2)."""
    return UID(f"2.25.{uuid.uuid5(_NAMESPACE, repr(tuple(map(str.encode, parts)))).int}")


IMPLEMENTATION_CLASS_UID = derived_uid("implementation")
IMPLEMENTATION_VERSION_NAME = f"CLEARLUMEN_{SOFTWARE_VERSION}"[:16]
