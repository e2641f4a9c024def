"""Whether two objects are of one patient, and whether they show the same thing."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from pydicom import dcmread

from dicom_node.header import Header

if TYPE_CHECKING:
    from webapp.studies.models import Study


def same_patient(study: "Study", header: Header) -> bool:
    """The IDs are equal, and nothing else that both state differs."""
    details = [
        (study.patient_id_issuer, header.patient_id_issuer),
        (study.patient_birth_date, header.patient_birth_date),
        (_name_parts(study.patient_name), _name_parts(header.patient_name)),
    ]
    return study.patient_id == header.patient_id and all(
        ours == theirs for ours, theirs in details if ours and theirs
    )


def same_pixels(first: Path, second: Path) -> bool:
    """Archives edit headers as they pass objects on, so only the pixel data tells."""
    return _pixel_digest(first) == _pixel_digest(second)


def _name_parts(name: str) -> list[str]:
    return re.findall(r"[^\s^=,]+", name.casefold())


def _pixel_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        dcmread(file, stop_before_pixels=True, specific_tags=["SOPInstanceUID"])
        return hashlib.file_digest(file, "sha256").digest()
