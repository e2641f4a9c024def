"""Leads the object of each C-STORE request into the spool, and answers the request.

pynetdicom's own chunked receive writes to the system's temporary folder, leaves its file behind
after an abort, and cannot answer with a status when the disk is full.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.dimse_messages import DIMSEMessage
from pynetdicom.dimse_primitives import C_CANCEL
from pynetdicom.pdu_primitives import P_DATA

from dicom_node.net import status
from dicom_node.net.spool import Spool, SpooledObject
from dicom_node.net.store_messages import StoreCommand, store_command

logger = logging.getLogger(__name__)

LARGEST_MESSAGE = 32 << 20  # of any other kind: room to ask commitment for 200,000 objects

_COMMAND, _LAST = 1, 2  # bits of a fragment's first byte (PS3.8 E.2)
_FRAGMENT_OVERHEAD = 6
_INVALID_PDU = "Evt19"


@dataclass(frozen=True)
class StoreRequest:
    command: StoreCommand
    spooled: SpooledObject
    sender: str


OnStore = Callable[[StoreRequest], tuple[int, str]]  # gives the status, and the cause of a failure


class SpoolingDimse(DIMSEServiceProvider):
    """`on_store` runs in the thread that waits for the next message."""

    def __init__(self, association: Association, spool: Spool, on_store: OnStore) -> None:
        super().__init__(association)
        self._spool, self._on_store = spool, on_store
        self._objects: list[SpooledObject] = []
        self._start_anew()

    def receive_primitive(self, primitive: P_DATA) -> None:
        for context_id, fragment in primitive.presentation_data_value_list:
            self.receive_fragment(context_id, memoryview(fragment))

    def receive_fragment(self, context_id: int, fragment: memoryview) -> None:
        try:
            if fragment[0] & _COMMAND:
                is_whole = self._add_to_command(context_id, fragment)
            else:
                is_whole = self._add_to_data_set(fragment)
            if is_whole:
                self._queue_message(context_id)
        except Exception as error:  # pydicom reports damage with a dozen built-in types
            sender = self.assoc.remote["ae_title"]
            logger.warning("Aborted %r for a damaged message: %s", sender, type(error).__name__)
            self._start_anew()
            self.dul.event_queue.put(_INVALID_PDU)

    def get_msg(self, block: bool = False) -> Any:
        while True:
            queued: Any = super().get_msg(block)
            if not isinstance(queued[1], StoreRequest):
                return queued
            self._answer(*queued)

    def discard_all(self) -> None:
        """Waits for the association's end: no single event covers every way in which it comes."""
        self.dul.join()
        for spooled in self._objects:
            spooled.discard()

    def _start_anew(self) -> None:
        self._command, self._size = bytearray(), 0
        self._request: StoreRequest | None = None
        self.message = None

    def _add_to_command(self, context_id: int, fragment: memoryview) -> bool:
        self._command += fragment[1:]
        if self._request or self.message or len(self._command) > LARGEST_MESSAGE:
            raise ValueError("The command does not end.")
        if not fragment[0] & _LAST:
            return False
        if command := store_command(bytes(self._command)):
            self._request = self._begin_object(context_id, command)
            return not command.has_data_set
        whole = P_DATA()
        whole.presentation_data_value_list.append((context_id, bytes(fragment[:1]) + self._command))
        self.message = DIMSEMessage()
        return self.message.decode_msg(whole)

    def _begin_object(self, context_id: int, command: StoreCommand) -> StoreRequest:
        context, sender = self.assoc._accepted_cx[context_id], self.assoc.remote["ae_title"]
        spooled = SpooledObject(self._spool)
        self._objects = [spooled, *(each for each in self._objects if each.is_open)]
        if command.has_data_set:
            sop_class, syntax = str(context.abstract_syntax), context.transfer_syntax[0]
            spooled.write(command.file_start(sop_class, syntax, sender))
        return StoreRequest(command, spooled, sender)

    def _add_to_data_set(self, fragment: memoryview) -> bool:
        self._size += len(fragment)
        if self._request:
            self._request.spooled.write(fragment[1:])
        elif self.message is None or self.message.data_set is None:
            raise ValueError("A data set came without a command.")
        elif self._size <= LARGEST_MESSAGE:
            self.message.data_set.write(fragment[1:])
        else:
            self.message.data_set = BytesIO()  # a part must not pass for the whole
        return bool(fragment[0] & _LAST)

    def _queue_message(self, context_id: int) -> None:
        message: Any = self.message.message_to_primitive() if self.message else self._request
        if not isinstance(message, C_CANCEL):  # we offer nothing that can be cancelled
            self.msg_queue.put((context_id, message))
        self._start_anew()

    def _answer(self, context_id: int, request: StoreRequest) -> None:
        code, cause = self._on_store(request)
        self.dul._idle_timer.restart()  # a slow storage is not the sender's silence
        if not self.assoc.is_established:
            return
        encoded = request.command.response(code, status.as_comment(cause))
        step = max((self.maximum_pdu_size or LARGEST_MESSAGE) - _FRAGMENT_OVERHEAD, 1)
        for start in range(0, len(encoded), step):
            control = _COMMAND if start + step < len(encoded) else _COMMAND | _LAST
            fragment = bytes([control]) + encoded[start : start + step]
            primitive = P_DATA()
            primitive.presentation_data_value_list.append((context_id, fragment))
            self.dul.send_pdu(primitive)
