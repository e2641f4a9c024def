"""Sending a file no faster than the peer takes it."""

import time

from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.dimse_messages import C_STORE_RQ
from pynetdicom.dimse_primitives import C_STORE, DimsePrimitiveType

from dicom_node.net.settings import PDU_SIZE

_BYTES_AHEAD = 4 * PDU_SIZE


class FlowControlledDimse(DIMSEServiceProvider):
    """pynetdicom reads a file in chunks, but queues all of them at once, without a bound."""

    def send_msg(self, primitive: DimsePrimitiveType, context_id: int) -> None:
        if not isinstance(primitive, C_STORE):
            super().send_msg(primitive, context_id)
            return
        message = C_STORE_RQ()
        message.primitive_to_message(primitive)
        pdu_size = min(self.maximum_pdu_size or PDU_SIZE, PDU_SIZE)  # 0 means unlimited
        for pdu in message.encode_msg(context_id, pdu_size):
            while self.dul.to_provider_queue.qsize() * pdu_size > _BYTES_AHEAD:
                if not self.dul.is_alive():  # the connection dropped or timed out
                    return
                time.sleep(0.001)
            self.dul.send_pdu(pdu)
