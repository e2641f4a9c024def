"""Runs the upper layer (PS3.8 9) of an accepted association in the connection's own thread.

pynetdicom gives it a second thread, and each looks for the other's work once a millisecond. Here
it reads when the association asks for a message, and sends as soon as it is given one.
"""

import socket
import struct
from collections.abc import Callable
from io import BufferedReader
from queue import Queue
from typing import Any, cast

from pynetdicom.association import Association
from pynetdicom.dul import DULServiceProvider
from pynetdicom.pdu_primitives import P_DATA
from pynetdicom.transport import AssociationSocket

from dicom_node.net.settings import check_pdu_size
from dicom_node.net.spooling_dimse import SpoolingDimse

_PDU, _FRAGMENT = struct.Struct(">BxI"), struct.Struct(">IB")
_DATA = 4  # the type of a P-DATA-TF PDU
_READ_AHEAD = 1 << 16
# States and events of PS3.8 9.2, by pynetdicom's names.
_ESTABLISHED, _CLOSING = "Sta6", "Sta13"
_CONNECTION_CLOSED, _INVALID_PDU = "Evt17", "Evt19"


def run_in_this_thread(association: Association, dimse: SpoolingDimse) -> None:
    """Returns when the association has ended. The connection's timeout is its limit on silence."""
    association.dimse = dimse
    association.dul = layer = _UpperLayer(association, dimse)
    try:
        association.run()
    finally:
        layer.incoming.close()
        dimse.discard_all()


class _FilledOnDemand(Queue[Any]):
    def __init__(self, fill: Callable[[], None]) -> None:
        super().__init__()
        self._fill = fill

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        self._fill()
        return super().get(block=False)


class _UpperLayer(DULServiceProvider):
    def __init__(self, association: Association, dimse: SpoolingDimse) -> None:
        super().__init__(association)
        self.event_queue = association.dul.event_queue  # it holds the connection's opening
        self.socket = self._transport = cast(AssociationSocket, association.dul.socket)
        connection = cast(socket.socket, self.socket.socket)
        self.incoming = cast(BufferedReader, connection.makefile("rb", _READ_AHEAD))
        self.socket.recv = self._read  # type: ignore[method-assign,assignment]
        self.to_user_queue = _FilledOnDemand(self._read_a_message)
        dimse.msg_queue = _FilledOnDemand(self._read_a_message)
        self._dimse, self._is_silent = dimse, False

    def start(self) -> None:
        self._act()
        self.assoc._dul_ready.set()

    def is_alive(self) -> bool:
        return not self._kill_thread

    def join(self, timeout: float | None = None) -> None:
        """There is no thread to wait for."""

    def stop_dul(self) -> bool:
        self.kill_dul()
        return True

    def idle_timer_expired(self) -> bool:
        return self._is_silent

    def send_pdu(self, primitive: Any) -> None:
        if isinstance(primitive, P_DATA) and self._is_established():
            for context_id, fragment in primitive.presentation_data_value_list:
                item = _FRAGMENT.pack(len(fragment) + 1, context_id) + fragment
                self._transport.send(_PDU.pack(_DATA, len(item)) + item)
        elif self.is_alive():
            super().send_pdu(primitive)
            self._process_recv_primitive()
        self._act()

    def _is_established(self) -> bool:
        return self.state_machine.current_state == _ESTABLISHED

    def _act(self) -> None:
        while self.event_queue.queue and self.is_alive():
            self.state_machine.do_action(self.event_queue.get())
            if self.state_machine.current_state == _CLOSING:
                self._transport.close()

    def _read_a_message(self) -> None:
        """Or until the connection ends or falls silent."""
        messages, primitives = self._dimse.msg_queue.queue, self.to_user_queue.queue
        while self.is_alive() and not (messages or primitives or self._is_silent):
            if self._next_type() == _DATA and self._is_established():
                self._read_data()
            elif not self._is_silent:
                self._read_pdu_data()
            self._act()

    def _next_type(self) -> int | None:
        try:
            return self.incoming.peek(1)[0]
        except (OSError, IndexError) as error:  # the read that follows reports a closed connection
            self._is_silent = isinstance(error, TimeoutError)
            return None

    def _read_data(self) -> None:
        """The one kind of PDU that comes by the thousand, and changes no state."""
        try:
            _, size = _PDU.unpack(self._read(_PDU.size))
            items = memoryview(self._read(size))
        except (OSError, struct.error):
            self.event_queue.put(_CONNECTION_CLOSED)
            return
        if len(items) < size:
            self.event_queue.put(_CONNECTION_CLOSED)
            return
        while items:
            end = 4 + int.from_bytes(items[:4])
            if not _FRAGMENT.size < end <= len(items):
                self.event_queue.put(_INVALID_PDU)
                return
            self._dimse.receive_fragment(items[4], items[_FRAGMENT.size : end])
            items = items[end:]

    def _read(self, size: int) -> bytes:
        check_pdu_size(size)
        return self.incoming.read(size)
