"""A DICOMweb archive: QIDO-RS, WADO-RS and STOW-RS as the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, urlencode

from pydicom import Dataset

from dicom_node.errors import DicomError, retriable_first
from dicom_node.net import status
from dicom_node.net.associations import refusal
from dicom_node.net.spool import Spool, SpooledObject
from dicom_node.objects.header import read_header
from dicom_node.objects.values import text
from dicom_node.services.archive import ArchivedSeries, Level, Matches
from dicom_node.services.commitment import CommitmentReport
from dicom_node.services.query import RETRIEVAL_SILENCE_S
from dicom_node.services.receiving import OnFile, take
from dicom_node.web.client import WebService
from dicom_node.web.multipart import (
    CHUNK_SIZE,
    DICOM_JSON,
    DICOM_PARTS,
    Body,
    boundary_in,
    read_parts,
)

PAGE_SIZE = 200  # Azure refuses to search with a higher limit
# Without it an archive owes uncompressed pixels, and fails on a video or leaves it out.
AS_STORED = f"{DICOM_PARTS}; transfer-syntax=*"
_JSON = {"Accept": DICOM_JSON}


def check(service: WebService, timeout_s: float) -> None:
    """DICOMweb has no echo, so this asks for a study that cannot exist."""
    path = "/studies?StudyInstanceUID=2.25.0"
    with service.request("QIDO-RS", path, _JSON, timeout_s=timeout_s) as response:
        service.datasets_in(response, "QIDO-RS")


def store(service: WebService, paths: Sequence[Path]) -> None:
    """Returns only if the answer names every object as stored: some say 200 and store nothing."""
    if not paths:
        return
    body = Body(paths)
    headers = {**_JSON, "Content-Type": body.content_type, "Content-Length": str(body.length)}
    conflict = (HTTPStatus.CONFLICT,)
    with service.request("STOW-RS", "/studies", headers, body, also_read=conflict) as response:
        [answer, *_] = service.datasets_in(response, "STOW-RS") or [Dataset()]
    verdicts = CommitmentReport.read(answer)
    if codes := [code for code in verdicts.failed.values() if code != status.ALREADY_STORED]:
        raise retriable_first([refusal(service, "an object", code) for code in codes])
    stored_before = list(verdicts.failed)  # as when the answer to an earlier attempt was lost
    if response.status in conflict and not stored_before:
        raise service.refusal("STOW-RS", response.status)
    stored = {each.instance_uid for each in (*verdicts.held, *stored_before)}
    if missing := sum(read_header(path).instance_uid not in stored for path in paths):
        raise DicomError(f"{service} did not confirm {missing} of {len(paths)} objects.")


@dataclass(frozen=True)
class WebArchive:
    service: WebService
    spool: Spool

    def find(self, level: Level, **keys: str) -> Matches:
        """Asks on until a page brings nothing new: a short one may only show the archive's cap."""
        path = "/studies"
        if level != Level.STUDY:
            path = _path(keys.pop("StudyInstanceUID"), keys.pop("SeriesInstanceUID", ""))
        if level == Level.IMAGE:
            path += "/instances"
        query = [(key, value) if value else ("includefield", key) for key, value in keys.items()]
        found: dict[str, Dataset] = {}
        offset = 0
        while True:
            paging = urlencode([*query, ("limit", PAGE_SIZE), ("offset", offset)])
            with self.service.request("QIDO-RS", f"{path}?{paging}", _JSON) as response:
                page = self.service.datasets_in(response, "QIDO-RS")
            new = {uid: each for each in page if (uid := text(each, level.key))}
            if new.keys() <= found.keys():
                return Matches(found, is_whole=response.status == HTTPStatus.NO_CONTENT)
            found |= new
            offset += len(page)

    def retrieve(self, series: ArchivedSeries, on_file: OnFile) -> None:
        errors: list[DicomError] = []

        def on_part(part: SpooledObject) -> None:
            if (receipt := take(part, on_file, sender=str(self.service))).code:
                errors.append(receipt.as_error())

        path, accept = _path(series.study_uid, series.uid), {"Accept": AS_STORED}
        with self.service.request("WADO-RS", path, accept, timeout_s=RETRIEVAL_SILENCE_S) as answer:
            boundary = boundary_in(answer.headers.get("Content-Type", ""))
            read_parts(answer.stream(CHUNK_SIZE), boundary, self.spool, on_part)
        if errors:
            raise retriable_first(errors)


def _path(study_uid: str, series_uid: str = "") -> str:
    """The UIDs are the archive's word, so they must not be able to name another path."""
    if ".." in (study_uid, series_uid):
        raise DicomError("The archive gave a UID that is not valid.")
    return f"/studies/{quote(study_uid, safe='')}/series/{quote(series_uid, safe='')}".rstrip("/")
