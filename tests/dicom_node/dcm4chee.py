"""A stand-in for dcm4chee with `dcmQueryMaxNumberOfResults` set."""

from contextlib import contextmanager

from pynetdicom import AE, evt

from dicom_node.net.associations import Peer
from dicom_node.services.query import FIND
from tests.dicom_node.nodes import HOST


@contextmanager
def dcm4chee(matches_of, limit):
    def find(event):
        matches = matches_of(event.identifier)
        yield from [(0xC000, None)] if len(matches) > limit else ((0xFF00, m) for m in matches)

    entity = AE("DCM4CHEE")
    entity.add_supported_context(FIND)
    server = entity.start_server((HOST, 0), block=False, evt_handlers=[(evt.EVT_C_FIND, find)])
    try:
        yield Peer("DCM4CHEE", HOST, server.server_address[1])
    finally:
        server.shutdown()
