"""Leads the object of each C-STORE request into the spool.

pynetdicom's own chunked receive writes to the system's temporary folder, leaves its file behind
after an abort, and cannot answer with a status when the disk is full.
"""

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING, cast

from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_file_meta_info
from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.dimse_messages import C_STORE_RQ, DIMSEMessage
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.pdu_primitives import P_DATA

from dicom_node.errors import DicomError
from dicom_node.files import file_meta
from dicom_node.net.spool import Spool, SpooledObject

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

LARGEST_MESSAGE = 32 << 20  # of any other kind: room to ask commitment for 200,000 objects


class _DataSet(BytesIO):
    """Stands in for the memory buffer in which pynetdicom collects a message's data set."""

    def __init__(self, message: DIMSEMessage, spool: Spool, lead: Callable[[], bytes]) -> None:
        super().__init__()
        self.spooled = SpooledObject(spool)
        self._message, self._lead = message, lead
        self._size = 0

    def write(self, data: "ReadableBuffer") -> int:
        size = memoryview(data).nbytes
        if isinstance(self._message, C_STORE_RQ):
            if not self._size:
                self._begin_file()
            self.spooled.write(data)
        elif self._size + size <= LARGEST_MESSAGE:
            super().write(data)
        else:
            self.truncate(0)  # a part must not pass for the whole
        self._size += max(size, 1)
        return size

    def _begin_file(self) -> None:
        try:
            self.spooled.write(self._lead())
        except DicomError as error:
            self.spooled.fail(error)


class SpoolingDimse(DIMSEServiceProvider):
    def __init__(self, association: Association, spool: Spool) -> None:
        super().__init__(association)
        self._spool = spool
        self._objects: list[SpooledObject] = []

    def receive_primitive(self, primitive: P_DATA) -> None:
        if self.message is None:
            self.message = DIMSEMessage()
            self.message.data_set = data_set = _DataSet(self.message, self._spool, self._lead)
            self._objects = [data_set.spooled, *(each for each in self._objects if each.is_open)]
        super().receive_primitive(primitive)

    def discard_all(self) -> None:
        """Waits for the association's end: no single event covers every way in which it comes."""
        self.dul.join()
        for spooled in self._objects:
            spooled.discard()

    def _lead(self) -> bytes:
        """What a DICOM file has before its data set."""
        message = cast(DIMSEMessage, self.message)
        contexts = {context.context_id: context for context in self.assoc.accepted_contexts}
        context = contexts.get(message.context_id)
        instance_uid = message.command_set.get("AffectedSOPInstanceUID")
        if context is None or context.abstract_syntax is None or not instance_uid:
            raise DicomError("The request names no accepted context or no instance.")
        meta = file_meta(context.transfer_syntax[0])
        meta.MediaStorageSOPClassUID = context.abstract_syntax
        meta.MediaStorageSOPInstanceUID = instance_uid
        meta.SendingApplicationEntityTitle = self.assoc.remote["ae_title"]
        encoded = DicomBytesIO()
        write_file_meta_info(encoded, meta)
        return bytes(128) + b"DICM" + encoded.getvalue()


def spooled_object(request: C_STORE) -> SpooledObject:
    return cast(_DataSet, request.DataSet).spooled
