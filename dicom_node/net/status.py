"""DIMSE statuses (PS3.4 B.2.3 and PS3.7 C), which DICOMweb and Storage Commitment use too."""

from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

SUCCESS = 0x0000
PROCESSING_FAILURE = 0x0110
NO_SUCH_INSTANCE = 0x0112
NO_SUCH_EVENT = 0x0113
INVALID_ARGUMENT = 0x0115
CLASS_CONFLICT = 0x0119
CLASS_NOT_SUPPORTED = 0x0122
NO_SUCH_ACTION = 0x0123
NOT_AUTHORISED = 0x0124
RESOURCE_LIMITATION = 0x0213
OUT_OF_RESOURCES = 0xA700
DATA_SET_MISMATCH = 0xA900
CANNOT_UNDERSTAND = 0xC000
SYNTAX_NOT_SUPPORTED = 0xC122
# Azure's own reasons for not storing an object by STOW-RS.
ALREADY_STORED = 0xB00E
BEING_STORED = 0xB00F


def as_comment(cause: str) -> str:
    return cause.encode("ascii", "replace").decode().replace("\\", "/")[:64]


def is_stored(code: int) -> bool:
    return code_to_category(code) in (STATUS_SUCCESS, STATUS_WARNING)


def is_transient(code: int) -> bool:
    passing = (PROCESSING_FAILURE, RESOURCE_LIMITATION, BEING_STORED)
    return code & 0xFF00 == OUT_OF_RESOURCES or code in passing
