"""Storage Commitment, push model (PS3.4 J), in both roles."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

from pydicom import Dataset
from pydicom.uid import UID
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.events import Event

from dicom_node.net import status
from dicom_node.net.associations import Peer, associate, plain_contexts, request
from dicom_node.objects.attributes import item
from dicom_node.objects.values import integer, items, text
from dicom_node.services.receiving import Caller

logger = logging.getLogger(__name__)

PUSH_MODEL = UID("1.2.840.10008.1.20.1")
LINGER_S = 1.0  # for an archive that reports on the association of the request

_INSTANCE = UID("1.2.840.10008.1.20.1.1")
_REQUEST = 1
_ALL_COMMITTED, _SOME_FAILED = 1, 2
_UID_LENGTH = 64


class Reference(NamedTuple):
    sop_class_uid: str
    instance_uid: str

    @classmethod
    def read(cls, each: Dataset) -> Self:
        return cls(text(each, "ReferencedSOPClassUID"), text(each, "ReferencedSOPInstanceUID"))

    def as_item(self, **more: object) -> Dataset:
        return item(ReferencedSOPClassUID=self[0], ReferencedSOPInstanceUID=self[1], **more)


@dataclass(frozen=True)
class CommitmentReport:
    """Which objects an archive holds. The answer to a STOW-RS request has the same form."""

    held: Sequence[Reference]
    failed: Mapping[Reference, int]  # with the status that says why

    @classmethod
    def read(cls, dataset: Dataset) -> Self:
        failed = {
            Reference.read(each): integer(each, "FailureReason") or status.PROCESSING_FAILURE
            for each in items(dataset, "FailedSOPSequence")
        }
        held = map(Reference.read, items(dataset, "ReferencedSOPSequence"))
        return cls([each for each in held if each not in failed], failed)

    def as_dataset(self) -> Dataset:
        dataset = Dataset()
        if self.held:
            dataset.ReferencedSOPSequence = [each.as_item() for each in self.held]
        if self.failed:
            dataset.FailedSOPSequence = [
                each.as_item(FailureReason=code) for each, code in self.failed.items()
            ]
        return dataset


@dataclass(frozen=True)
class CommitmentHandler:
    """What the node does with the two messages. Each gets Success once its callback returns."""

    on_request: Callable[[Caller, str, list[Reference]], None]
    on_report: Callable[[Caller, str, CommitmentReport], None]

    def bind_to(self, association: Association, caller: Caller) -> None:
        def on_report(transaction_uid: str, answer: CommitmentReport) -> None:
            self.on_report(caller, transaction_uid, answer)

        association.bind(evt.EVT_N_ACTION, lambda event: (self._on_action(event, caller), None))
        association.bind(
            evt.EVT_N_EVENT_REPORT, lambda event: (_on_event_report(event, on_report), None)
        )

    def _on_action(self, event: Event, caller: Caller) -> int:
        if event.action_type != _REQUEST:
            return status.NO_SUCH_ACTION
        transaction_uid = text(event.action_information, "TransactionUID")
        references = list(CommitmentReport.read(event.action_information).held)
        uids = [transaction_uid, *(uid for each in references for uid in each)]
        if not references or not all(0 < len(uid) <= _UID_LENGTH for uid in uids):
            return status.INVALID_ARGUMENT
        return _status_of(lambda: self.on_request(caller, transaction_uid, references))


def ask(
    peer: Peer,
    transaction_uid: str,
    references: Sequence[Reference],
    *,
    calling_ae_title: str,
    on_report: Callable[[str, CommitmentReport], None],
) -> None:
    """Most archives report later, to the node. `on_report` hears one that reports at once."""
    information = CommitmentReport(references, {}).as_dataset()
    information.TransactionUID = transaction_uid
    reports: SimpleQueue[threading.Thread] = SimpleQueue()

    def told(event: Event) -> tuple[int, None]:
        reports.put(threading.current_thread())  # it ends once it has answered
        return _on_event_report(event, on_report), None

    with associate(peer, calling_ae_title, plain_contexts(PUSH_MODEL)) as association:
        association.bind(evt.EVT_N_EVENT_REPORT, told)

        def send() -> Dataset:
            return association.send_n_action(information, _REQUEST, PUSH_MODEL, _INSTANCE)[0]

        request(association, peer, "Storage Commitment", send)
        with suppress(Empty):
            reports.get(timeout=LINGER_S).join()


def report(
    peer: Peer, transaction_uid: str, answer: CommitmentReport, *, calling_ae_title: str
) -> None:
    information = answer.as_dataset()
    information.TransactionUID = transaction_uid
    kind = _SOME_FAILED if answer.failed else _ALL_COMMITTED
    contexts = plain_contexts(PUSH_MODEL)
    with associate(peer, calling_ae_title, contexts, provided=[PUSH_MODEL]) as association:

        def send() -> Dataset:
            return association.send_n_event_report(information, kind, PUSH_MODEL, _INSTANCE)[0]

        request(association, peer, "the Storage Commitment report", send)


def _on_event_report(event: Event, on_report: Callable[[str, CommitmentReport], None]) -> int:
    if event.event_type not in (_ALL_COMMITTED, _SOME_FAILED):
        return status.NO_SUCH_EVENT
    information = event.event_information
    transaction_uid, answer = (
        text(information, "TransactionUID"),
        CommitmentReport.read(information),
    )
    return _status_of(lambda: on_report(transaction_uid, answer))


def _status_of(callback: Callable[[], None]) -> int:
    try:
        callback()
    except Exception as error:
        logger.error("Could not record a Storage Commitment message: %s", type(error).__name__)
        return status.PROCESSING_FAILURE
    return status.SUCCESS
