"""Query/Retrieve as the user: C-FIND, and C-MOVE or C-GET, in the study root model."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import cast

from pydicom import Dataset
from pydicom.uid import UID
from pynetdicom.association import Association

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, retriable_first
from dicom_node.net import status
from dicom_node.net.associations import Context, Peer, associate, plain_contexts, refusal, status_in
from dicom_node.net.spool import Spool
from dicom_node.net.spooling_dimse import SpoolingDimse, StoreRequest
from dicom_node.objects.attributes import item
from dicom_node.objects.similar_headers import SimilarHeaders
from dicom_node.objects.values import text
from dicom_node.services.archive import ArchivedSeries, Level, Matches, UnknownDestinationError
from dicom_node.services.receiving import OnFile, take_stored
from dicom_node.syntaxes import ACCEPTED, IMAGE_CLASSES, VIDEO_CLASSES, VIDEO_SYNTAXES

FIND = UID("1.2.840.10008.5.1.4.1.2.2.1")
MOVE = UID("1.2.840.10008.5.1.4.1.2.2.2")
GET = UID("1.2.840.10008.5.1.4.1.2.2.3")

RETRIEVAL_SILENCE_S = 30 * 60  # an archive says nothing while it reads a tape or sends one video
_MOST_CONTEXTS = 128
_DESTINATION_UNKNOWN = 0xA801

Responses = Iterable[tuple[Dataset, Dataset | None]]


@dataclass(frozen=True)
class _Finder:
    """pynetdicom's default priority is low, which is what an old study should have."""

    peer: Peer
    calling_ae_title: str

    def find(self, level: Level, **keys: str) -> Matches:
        query = item(QueryRetrieveLevel=level.value, **{level.key: ""} | keys)
        found = {}
        with associate(self.peer, self.calling_ae_title, plain_contexts(FIND)) as association:
            for response, match in association.send_c_find(query, FIND):
                code = status_in(response, association, self.peer, "C-FIND")
                if match and (uid := text(match, level.key)):
                    found[uid] = match
        # The standard has no status for "too many". Archives cancel, warn or run out of resources.
        if code != status.SUCCESS and not found:
            raise refusal(self.peer, "C-FIND", code)
        return Matches(found, is_capped=code != status.SUCCESS)

    def _check_offered(self, association: Association, model: UID, what: str) -> None:
        if all(each.abstract_syntax != model for each in association.accepted_contexts):
            raise PeerRefusalError(f"{self.peer} does not offer {what}.")

    def _follow(self, association: Association, responses: Responses, what: str) -> None:
        association.dimse_timeout = RETRIEVAL_SILENCE_S
        for response, _ in responses:
            code = status_in(response, association, self.peer, what)
        if code == _DESTINATION_UNKNOWN:
            raise UnknownDestinationError(
                f"{self.peer} does not know {self.calling_ae_title} as a destination, "
                "or cannot reach it."
            )
        if not status.is_stored(code) or response.get("NumberOfFailedSuboperations"):
            raise RetriableDicomError(f"{self.peer} ended {what} with status 0x{code:04X}.")


class MoveArchive(_Finder):
    def retrieve(self, series: ArchivedSeries, on_file: OnFile) -> None:
        with associate(self.peer, self.calling_ae_title, _contexts(MOVE)) as association:
            self._check_offered(association, MOVE, "C-MOVE")
            responses = association.send_c_move(_identifier(series), self.calling_ae_title, MOVE)
            self._follow(association, responses, "C-MOVE")


@dataclass(frozen=True)
class GetArchive(_Finder):
    spool: Spool

    def retrieve(self, series: ArchivedSeries, on_file: OnFile) -> None:
        offers = storage_contexts([each for each in ACCEPTED if each in series.sop_classes])
        errors: list[DicomError] = []
        headers = SimilarHeaders()

        def store(request: StoreRequest) -> tuple[int, str]:
            if (receipt := take_stored(request, on_file, headers.parse)).code:
                errors.append(receipt.as_error())
            return receipt.code, receipt.cause

        try:
            with (
                ExitStack() as ending,
                associate(
                    self.peer,
                    self.calling_ae_title,
                    [*_contexts(GET), *offers],
                    provided=list(dict.fromkeys(sop_class for sop_class, _ in offers)),
                    dimse=lambda association: SpoolingDimse(association, self.spool, store),
                ) as association,
            ):
                ending.callback(cast(SpoolingDimse, association.dimse).discard_all)
                self._check_offered(association, GET, "C-GET")
                self._follow(association, association.send_c_get(_identifier(series), GET), "C-GET")
        except DicomError:
            if not errors:  # our own refusal says more than the archive's count of it
                raise
        if errors:
            raise retriable_first(errors)


def storage_contexts(sop_classes: Sequence[UID]) -> list[Context]:
    """One for each syntax, so that the archive need not transcode. The likeliest come first."""
    offers = [(each, syntax) for each in sop_classes or IMAGE_CLASSES for syntax in ACCEPTED[each]]
    offers.sort(key=lambda offer: offer[0] not in VIDEO_CLASSES and offer[1] in VIDEO_SYNTAXES)
    return offers[: _MOST_CONTEXTS - len(_contexts(GET))]


def _contexts(model: UID) -> list[Context]:
    """Some archives refuse to retrieve on an association that could not also query."""
    return [*plain_contexts(model), *plain_contexts(FIND)]


def _identifier(series: ArchivedSeries) -> Dataset:
    return item(
        QueryRetrieveLevel=Level.SERIES.value,
        StudyInstanceUID=series.study_uid,
        SeriesInstanceUID=series.uid,
    )
