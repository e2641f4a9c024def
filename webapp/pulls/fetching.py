"""Fetching one study, series by series. It counts as fetched only if all that is listed came."""

from pathlib import Path

from django.utils import timezone

from dicom_node.errors import DicomError, RefusedObjectError, RetriableDicomError
from dicom_node.net import status
from dicom_node.objects.header import Header
from dicom_node.services.archive import Archive
from dicom_node.services.contents import Contents, contents_of
from webapp.pulls import awaiting
from webapp.pulls.arrivals import receive_pulled
from webapp.pulls.models import PulledStudy

State = PulledStudy.State


def fetch(wanted: PulledStudy, archive: Archive) -> State:
    contents = contents_of(archive, wanted.uid, wanted.pull.modalities)
    here = awaiting.uids_here(wanted.uid)
    absent = [each for each in contents if not (each.is_listed_whole and each.listed_uids <= here)]
    if contents:  # a pull of other modalities says nothing about what is lacking
        awaiting.expect(wanted.uid, absent, here)
    for each in absent:
        _fetch_series(wanted, archive, each)
        awaiting.has_come(wanted.uid, each.series.uid)
    if not contents:
        return State.EMPTY
    return State.FETCHED if wanted.asked_at else State.PRESENT


def _fetch_series(wanted: PulledStudy, archive: Archive, contents: Contents) -> None:
    def on_file(path: Path, header: Header) -> None:
        if header.study_uid != wanted.uid:
            raise RefusedObjectError("It is of another study.", status.DATA_SET_MISMATCH)
        peer = wanted.pull.peer
        receive_pulled(wanted, path, header, peer.ae_title, peer.host)

    wanted.asked_at, wanted.arrived = timezone.now(), 0
    wanted.save(update_fields=["asked_at", "arrived"])
    try:
        archive.retrieve(contents.series, on_file)
    except DicomError:
        # An object of a kind that we do not take fails the request, and is no loss.
        if not contents.has_foreign_objects or _arrived(wanted) < contents.expected:
            raise
    if (arrived := _arrived(wanted)) < contents.expected:
        raise RetriableDicomError(
            f"Only {arrived} of the {contents.expected} objects of a series came, "
            "although the archive reported no fault."
        )


def _arrived(wanted: PulledStudy) -> int:
    wanted.refresh_from_db(fields=["arrived"])
    return wanted.arrived
