"""Which series of an archived study are worth fetching, and how many objects each should bring."""

from collections.abc import Collection
from dataclasses import dataclass

from pydicom.uid import VLEndoscopicImageStorage, VLPhotographicImageStorage

from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.identity import MANUFACTURER
from dicom_node.objects.image_series import FEWEST_IMAGES
from dicom_node.objects.values import integer, text
from dicom_node.services.archive import Archive, ArchivedSeries, Level
from dicom_node.syntaxes import ACCEPTED, IMAGE_CLASSES

# A video is filed as endoscopy, external camera or "other", even beside stills of another of them.
VIDEO_MODALITIES = ("ES", "XC", "OT")
SERIES_KEYS = dict.fromkeys(["Modality", "Manufacturer", "NumberOfSeriesRelatedInstances"], "")
OBJECT_KEYS = {"SOPClassUID": ""}

_STILL_CLASSES = {VLEndoscopicImageStorage, VLPhotographicImageStorage}


@dataclass(frozen=True)
class Contents:
    series: ArchivedSeries
    listed_uids: frozenset[str]  # of the objects that we accept
    recording_uids: frozenset[str]  # of those, the ones that may be a recording or part of one
    expected: int  # more than are listed, if the archive caps its answers
    is_listed_whole: bool
    has_foreign_objects: bool


def contents_of(archive: Archive, study_uid: str, modalities: Collection[str]) -> list[Contents]:
    answer = archive.find(Level.SERIES, StudyInstanceUID=study_uid, **SERIES_KEYS)
    if answer.is_capped:
        raise DicomError("The archive lists only some of the study's series.")
    matches = {
        uid: match
        for uid, match in answer.by_uid.items()
        if text(match, "Manufacturer") != MANUFACTURER
    }
    present = {text(match, "Modality") for match in matches.values()}
    if present.isdisjoint([*modalities, ""]):
        return []
    wanted = [
        _contents(archive, study_uid, uid, integer(match, "NumberOfSeriesRelatedInstances"))
        for uid, match in matches.items()
        if text(match, "Modality") in (*modalities, *VIDEO_MODALITIES, "")
    ]
    # Recordings first, so that stills which fail do not keep them away.
    return sorted(filter(None, wanted), key=lambda each: not each.recording_uids)


def _contents(archive: Archive, study_uid: str, uid: str, count: int | None) -> Contents | None:
    classes = _classes_by_uid(archive, study_uid, uid)
    if classes and all(each and each not in IMAGE_CLASSES for each in classes.values()):
        return None
    taken = {each: kind for each, kind in classes.items() if not kind or kind in ACCEPTED}
    foreign = len(classes) - len(taken)
    is_whole = count is not None and count <= len(classes)
    knows_classes = is_whole and all(taken.values())
    scored = {"", *IMAGE_CLASSES} - (_STILL_CLASSES if len(taken) < FEWEST_IMAGES else set())
    return Contents(
        ArchivedSeries(study_uid, uid, frozenset(taken.values() if knows_classes else ())),
        listed_uids=frozenset(taken),
        recording_uids=frozenset(each for each, kind in taken.items() if kind in scored),
        expected=max((count or 0) - foreign, len(taken), 1),
        is_listed_whole=is_whole,
        has_foreign_objects=foreign > 0,
    )


def _classes_by_uid(archive: Archive, study_uid: str, series_uid: str) -> dict[str, str]:
    keys = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid, **OBJECT_KEYS}
    try:
        listing = archive.find(Level.IMAGE, **keys)
    except RetriableDicomError:
        raise
    except DicomError:
        return {}  # not every archive answers at this level
    return {uid: text(match, "SOPClassUID") for uid, match in listing.by_uid.items()}
