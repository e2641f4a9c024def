"""What a pull needs of an archive, whether it speaks DIMSE or DICOMweb."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from pydicom import Dataset

from dicom_node.errors import PeerRefusalError
from dicom_node.services.receiving import OnFile


class UnknownDestinationError(PeerRefusalError):
    """Some archives also say this of a destination that they know, but cannot reach just now."""


class Level(StrEnum):
    STUDY = "STUDY"
    SERIES = "SERIES"
    IMAGE = "IMAGE"

    @property
    def key(self) -> str:
        return {"STUDY": "Study", "SERIES": "Series", "IMAGE": "SOP"}[self] + "InstanceUID"


@dataclass(frozen=True)
class Matches:
    by_uid: dict[str, Dataset]
    is_capped: bool = False  # the archive said that there are more; not all do
    is_whole: bool = False  # it said that there are no more


@dataclass(frozen=True)
class ArchivedSeries:
    study_uid: str
    uid: str
    sop_classes: frozenset[str]  # empty if the archive does not tell


class Archive(Protocol):
    def find(self, level: Level, **keys: str) -> Matches:
        """An empty key asks for that attribute."""

    def retrieve(self, series: ArchivedSeries, on_file: OnFile) -> None:
        """After a C-MOVE the objects have come to the node instead."""
