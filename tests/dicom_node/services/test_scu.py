import socket
import threading
from socketserver import BaseServer

import pytest
from pydicom import uid
from pynetdicom import AE, evt

from dicom_node.errors import DicomError, PeerRefusalError, RetriableDicomError, UnreachableError
from dicom_node.objects.header import read_header
from dicom_node.services.scu import Peer, echo, store
from dicom_node.services.stand_in import StandInPacs
from tests.dicom_node.objects import (
    distance,
    encapsulated,
    jpeg,
    picture,
    write,
    write_sparse_video,
)
from tests.system.installation import until

HOST = "127.0.0.1"
STILL, VIDEO = uid.SecondaryCaptureImageStorage, uid.VideoEndoscopicImageStorage


@pytest.fixture
def pacs(monkeypatch):
    """Starts a plain pynetdicom archive that answers each C-STORE with `answer(event)`."""
    monkeypatch.setattr(BaseServer.serve_forever, "__defaults__", (0.01,))  # it then stops at once
    entity = AE("PACS")
    entity.maximum_pdu_size = 0
    entity.require_calling_aet = ["NODE"]

    def start(answer, contexts=None, handlers=()):
        for sop_class, syntax in (contexts or {STILL: uid.JPEGBaseline8Bit}).items():
            entity.add_supported_context(sop_class, syntax)
        handlers = [(evt.EVT_C_STORE, answer), *handlers]
        server = entity.start_server((HOST, 0), block=False, evt_handlers=handlers)
        return Peer("PACS", HOST, server.server_address[1])

    yield start
    entity.shutdown()


@pytest.fixture
def still(tmp_path):
    return write(
        tmp_path / "still.dcm",
        uid.JPEGBaseline8Bit,
        SOPClassUID=STILL,
        PhotometricInterpretation="YBR_FULL_422",
        PixelData=encapsulated([jpeg(picture(0))]),
    )


def failure_of(peer, paths, **options):
    with pytest.raises(DicomError) as caught:
        store(peer, paths, **{"calling_ae_title": "NODE"} | options)
    return caught.type, str(caught.value)


@pytest.mark.parametrize("status", [0x0000, 0xB000, 0xB007])
def test_success_and_warnings_are_delivered(pacs, still, status):
    requests = []
    store(pacs(lambda event: requests.append(event) or status), [still], calling_ae_title="NODE")
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("statuses", "kind"),
    [
        ([0, 0xA700], RetriableDicomError),
        ([0x0110, 0], RetriableDicomError),
        ([0xC000, 0xA701], RetriableDicomError),
        ([0xA900, 0], DicomError),
        ([0, 0xC000], DicomError),
    ],
)
def test_one_failure_fails_the_delivery_but_all_are_tried(pacs, still, statuses, kind):
    remaining = list(statuses)
    raised, message = failure_of(pacs(lambda event: remaining.pop(0)), [still, still])
    assert (raised, remaining) == (kind, [])
    assert "with status 0x" in message


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_an_image_is_decompressed_for_a_peer_that_needs_it(pacs, still, syntax):
    received = []

    def keep(event):
        received.append(event.dataset)
        received[0].file_meta = event.file_meta
        return 0

    store(pacs(keep, {STILL: syntax}), [still], calling_ae_title="NODE")
    assert received[0].file_meta.TransferSyntaxUID == syntax
    assert received[0].SOPInstanceUID == read_header(still).instance_uid
    assert received[0].PhotometricInterpretation == "RGB"
    assert distance(received[0].pixel_array, picture(0)) < 2


def test_an_unaccepted_class_is_final_and_holds_back_nothing(pacs, still, tmp_path):
    received, video = [], write_sparse_video(tmp_path / "a.dcm", 100)
    peer = pacs(lambda event: received.append(event) or 0)
    kind, message = failure_of(peer, [video, still])
    assert (kind, len(received)) == (DicomError, 1)
    assert "does not accept Video Endoscopic" in message
    assert failure_of(peer, [video])[0] is PeerRefusalError


def test_a_rejection_names_its_reason(pacs, still):
    kind, message = failure_of(pacs(id), [still], calling_ae_title="OTHER")
    assert kind is PeerRefusalError
    assert "Calling AE title not recognised" in message


@pytest.mark.parametrize("is_listening", [False, True])
def test_an_absent_or_silent_peer_is_retriable(still, is_listening):
    with socket.socket() as port:
        port.bind((HOST, 0))
        if is_listening:
            port.listen()
        peer = Peer("PACS", *port.getsockname())
        assert failure_of(peer, [still], timeout_s=0.3)[0] is UnreachableError


def test_an_abort_is_retriable(pacs, still):
    peer = pacs(lambda event: event.assoc.abort())
    assert failure_of(peer, [still, still])[0] is RetriableDicomError


@pytest.mark.parametrize("stage", [evt.EVT_C_STORE, evt.EVT_PDU_RECV])
def test_a_peer_that_stops_answering_or_reading_times_out(pacs, tmp_path, stage):
    over = threading.Event()

    def hang(event):
        if event.event is stage and event.assoc.is_established:
            over.wait(60)
        return 0

    peer = pacs(hang, {VIDEO: uid.MPEG4HP41}, [(evt.EVT_PDU_RECV, hang)])
    video = write_sparse_video(tmp_path / "a.dcm", 100 if stage is evt.EVT_C_STORE else 80_000_000)
    try:  # on a busy machine, the time may run out before there is an association
        kinds = until(lambda: {failure_of(peer, [video], timeout_s=0.5)[0]} - {UnreachableError})
        assert kinds == {RetriableDicomError}
    finally:
        over.set()


def test_stand_in_archives_exchange_files(tmp_path, still):
    with StandInPacs(tmp_path / "a") as first, StandInPacs(tmp_path / "b", "OTHER") as second:
        echo(second.peer, calling_ae_title="ANY")
        assert not second.wait_for(bool, timeout_s=0)
        first.push(second.peer, [still, still])
        assert second.wait_for(bool, timeout_s=30)
        assert [read_header(path) for path in second.received()] == [read_header(still)]
