import logging
import os
import socket
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from io import BytesIO
from types import SimpleNamespace

import pytest
from pydicom import uid
from pynetdicom import AE, build_context
from pynetdicom.dimse_messages import C_STORE_RQ
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.dsutils import encode
from pynetdicom.pdu import P_DATA_TF

from dicom_node.errors import DicomError, RefusedObjectError, RetriableDicomError
from dicom_node.net import spool
from dicom_node.net.settings import PDU_SIZE
from dicom_node.net.spool import Spool
from dicom_node.net.spooling_dimse import SpoolingDimse
from dicom_node.objects.header import read_header
from dicom_node.objects.video import EncapsulatedVideo
from dicom_node.services import scu
from dicom_node.services.receiving import Caller
from dicom_node.services.scp import StorageServer
from dicom_node.syntaxes import IMAGE_CLASSES
from tests.dicom_node.nodes import HOST, dicom_node
from tests.dicom_node.objects import (
    dataset,
    encapsulated,
    even,
    run,
    video_bytes,
    write,
    write_sparse_video,
)

H264 = build_context(uid.VideoEndoscopicImageStorage, uid.MPEG4HP41)


@pytest.fixture
def start(tmp_path):
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(dicom_node(tmp_path, **options))


@contextmanager
def association_with(port, *contexts):
    association = AE("PACS").associate(HOST, port, list(contexts or [H264]), ae_title="NODE")
    assert association.is_established
    yield association
    association.release()


def send(port, payload):
    with association_with(port) as association:
        return association.send_c_store(payload)


def small_video(**attributes):
    return dataset(PixelData=encapsulated([b"data"]), **attributes)


def stream_of(path):
    with EncapsulatedVideo(path).open() as reader:
        return reader.read()


def test_dcmtk_echoes_and_stores(start, tmp_path):
    node, stream = start(), video_bytes()
    path = write(tmp_path / "a.dcm", PixelData=encapsulated([stream]))
    address = ["-aet", "PACS", "-aec", "NODE", HOST, node.port]
    assert run("echoscu", *address).returncode == 0
    assert run("storescu", "-R", "-xn", *address, path).returncode == 0
    assert stream_of(node.kept[0]) == even(stream)
    assert node.callers == [Caller("PACS", HOST)]
    assert run("dcmdump", node.kept[0]).returncode == 0
    assert not any(node.spool.iterdir())


@pytest.mark.parametrize(
    ("calling", "called", "reason"),
    [("OTHER", "NODE", "Calling AE Title Not"), ("PACS", "OTHER", "Called AE Title Not")],
)
def test_wrong_titles_are_refused(start, calling, called, reason, caplog):
    node = start()
    result = run("echoscu", "-aet", calling, "-aec", called, HOST, node.port)
    node.server.stop()
    assert result.returncode != 0
    assert reason in result.stdout
    assert f"Refused '{calling}'" in caplog.text


def test_a_caller_that_cannot_be_checked_is_told_to_try_later(start):
    node = start(is_allowed=lambda caller: 1 / 0)
    with pytest.raises(RetriableDicomError, match="rejected"):
        scu.echo(scu.Peer("NODE", HOST, node.port), calling_ae_title="PACS")


def test_each_video_syntax_is_accepted_for_each_class(start):
    node, syntaxes = start(), uid.MPEGTransferSyntaxes
    contexts = [build_context(each, syntax) for each in IMAGE_CLASSES for syntax in syntaxes]
    with association_with(node.port, *contexts) as association:
        assert len(association.accepted_contexts) == 6 * 16
        for syntax in syntaxes:
            assert association.send_c_store(small_video(syntax=syntax)).Status == 0
    assert [read_header(path).transfer_syntax_uid for path in node.kept] == syntaxes


@pytest.mark.parametrize("order", [1, -1])
def test_the_senders_first_choice_of_syntax_wins(start, order):
    usable = [uid.JPEGBaseline8Bit, uid.ImplicitVRLittleEndian][::order]
    context = build_context(uid.VLEndoscopicImageStorage, [uid.HTJ2K, *usable])
    with association_with(start().port, context) as association:
        assert association.accepted_contexts[0].transfer_syntax == usable[:1]


def test_a_last_pdu_of_a_few_bytes_is_kept(start):
    node = start()
    video = small_video()
    overhead = len(encode(video, False, True)) - len(b"data")
    for spare in (0, 2, 4):
        stream = os.urandom(PDU_SIZE - 6 - overhead + spare)
        video.PixelData = encapsulated([stream])
        assert send(node.port, video).Status == 0
        assert stream_of(node.kept[-1]) == stream


def test_parallel_senders_do_not_mix(start):
    node, streams = start(), [os.urandom(1_500_000) for _ in range(8)]
    videos = [dataset(PixelData=encapsulated([stream])) for stream in streams]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda video: send(node.port, video).Status, videos)) == {0}
    kept = {path.name: stream_of(path) for path in node.kept}
    assert [kept[video.SOPInstanceUID] for video in videos] == streams


def test_the_file_is_synced_before_the_callback(start, monkeypatch):
    synced, was_synced, fsync = [], [], os.fsync

    def record(descriptor):
        fsync(descriptor)
        synced.append(os.fstat(descriptor))

    monkeypatch.setattr(os, "fsync", record)
    node = start(on_object=lambda received: was_synced.append(received.path.stat() in synced))
    assert send(node.port, small_video()).Status == 0
    assert was_synced == [True]
    assert not any(node.spool.iterdir())


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (RefusedObjectError("Another patient has this UID."), 0xC000),
        (RetriableDicomError("The database is away."), 0xA700),
        (OSError(28, "No space left on device"), 0xA700),
        (KeyError("Secret^Name"), 0x0110),
    ],
)
def test_a_failing_callback_is_never_success(start, error, status, caplog):
    def fail(received):
        raise error

    caplog.set_level(logging.DEBUG)
    node = start(on_object=fail)
    response = send(node.port, small_video(PatientName="Secret^Name"))
    assert response.Status == status
    assert "Secret" not in caplog.text + response.ErrorComment
    assert not any(node.spool.iterdir())


def test_an_invalid_uid_is_refused(start):
    node = start()
    response = send(node.port, small_video(StudyInstanceUID="../study"))
    assert (response.Status, node.kept) == (0xC000, [])
    assert response.ErrorComment == "The study's identifier is not valid (StudyInstanceUID)."


def test_an_object_other_than_the_announced_one_is_refused(start, tmp_path):
    node, path = start(), write(tmp_path / "a.dcm", SOPInstanceUID="1.2.99999")
    path.write_bytes(path.read_bytes().replace(b"1.2.99999", b"1.2.88888", 1))
    assert (send(node.port, path).Status, node.kept) == (0xA900, [])


def test_memory_stays_flat_at_both_ends(start, tmp_path):
    sizes, path = [], write_sparse_video(tmp_path / "a.dcm", 200_000_000)
    node = start(on_object=lambda received: sizes.append(received.path.stat().st_size))
    tracemalloc.start()
    scu.store(scu.Peer("NODE", HOST, node.port), [path], calling_ae_title="PACS")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sizes[0] > 200_000_000
    assert peak < 40_000_000


def test_a_port_in_use_is_a_clear_error(start, tmp_path):
    with pytest.raises(DicomError, match=r"Cannot listen on .*in use"):
        StorageServer(
            ae_title="B",
            host=HOST,
            port=start().port,
            spool=Spool(tmp_path),
            is_allowed=bool,
            on_object=id,
        )


def first_pdus_of_a_store(association):
    """The command and the first 3 MB of a 5 MB object."""
    request = C_STORE()
    request.MessageID, request.Priority = 1, 2
    request.AffectedSOPClassUID = uid.VideoEndoscopicImageStorage
    request.AffectedSOPInstanceUID = "1.2.3"
    request.DataSet = BytesIO(bytes(5_000_000))
    message = C_STORE_RQ()
    message.primitive_to_message(request)
    primitives = message.encode_msg(association.accepted_contexts[0].context_id, PDU_SIZE)
    return b"".join(P_DATA_TF(each).encode() for each in list(primitives)[:4])


@pytest.mark.parametrize("pdu_size", [4096, 131072])
def test_large_objects_arrive_intact_at_any_pdu_size(start, tmp_path, pdu_size):
    node, stream = start(), os.urandom(10_000_000)
    path = write(tmp_path / "a.dcm", PixelData=encapsulated([stream]))
    address = ["-aet", "PACS", "-aec", "NODE", HOST, node.port]
    sent = run("storescu", "-R", "-xn", "--max-send-pdu", pdu_size, *address, path, path)
    assert sent.returncode == 0
    assert [stream_of(each) for each in node.kept] == [stream, stream]


def test_a_sender_that_takes_only_tiny_pdus_gets_its_whole_answer(start):
    association = AE("PACS").associate(HOST, start().port, [H264], ae_title="NODE", max_pdu=32)
    response = association.send_c_store(small_video(StudyInstanceUID="none"))
    association.release()
    assert response.ErrorComment == "The study's identifier is not valid (StudyInstanceUID)."


@pytest.mark.parametrize(
    "items",
    [
        b"\0\0\0\x09\x01\x03",  # shorter than it says
        b"\0\0\0\x01\x01",  # empty
        b"\0\0\0\x04\x01\x02ab",  # a data set without a command
        b"\0\0\0\x06\x01\x03junk",
        b"\0\0\0\x0c\x01\x03\0\0\0\x01\x02\0\0\0\x01\0",  # C-STORE, with no message ID
    ],
)
def test_a_damaged_message_ends_only_its_association(start, items):
    node = start()
    association = AE("PACS").associate(HOST, node.port, [H264], ae_title="NODE")
    association.dul.socket.socket.sendall(b"\x04\0" + len(items).to_bytes(4) + items)
    association.join(30)
    assert association.is_aborted
    assert send(node.port, small_video()).Status == 0


@pytest.fixture
def spool_events(monkeypatch):
    """Tells when a spool file has been written to, and when an association's are discarded."""
    events = SimpleNamespace(written=threading.Event(), discarded=threading.Event())

    def signal_after(owner, name, event):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: (method(*arguments), event.set())[0])

    signal_after(spool.SpooledObject, "write", events.written)
    signal_after(SpoolingDimse, "discard_all", events.discarded)
    return events


@pytest.mark.parametrize("ending", ["abort", "drop", "stall", "stall inside a PDU", "stop"])
def test_an_unfinished_store_leaves_nothing(start, spool_events, ending):
    node = start(timeout_s=1.5 if "stall" in ending else 60)
    association = AE("PACS").associate(HOST, node.port, [H264], ae_title="NODE")
    connection, pdus = association.dul.socket.socket, first_pdus_of_a_store(association)
    connection.sendall(pdus[:-1000] if ending in ("drop", "stall inside a PDU") else pdus)
    assert spool_events.written.wait(30)
    if "stall" not in ending:  # or its time may be up already
        Spool(node.spool).sweep()  # as a second server would, when it starts
        assert len(list(node.spool.iterdir())) == 1
    if ending == "abort":
        association.abort()
    elif ending == "drop":
        connection.shutdown(socket.SHUT_RDWR)
    elif ending == "stop":
        node.server.stop()
    assert spool_events.discarded.wait(30)
    assert (list(node.spool.iterdir()), node.kept) == ([], [])


def test_what_a_killed_server_left_is_swept_at_start(start, tmp_path):
    (tmp_path / "spool").mkdir()
    for name in ("left.incoming", "other.dcm"):
        (tmp_path / "spool" / name).touch()
    assert [path.name for path in start().spool.iterdir()] == ["other.dcm"]


SERVER_ON_A_SMALL_DISK = """
import pathlib, resource, sys
from dicom_node.services.scp import StorageServer
from dicom_node.net.spool import Spool
resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
spool = Spool(pathlib.Path(sys.argv[1]))
with StorageServer(ae_title="NODE", host="127.0.0.1", port=0, spool=spool,
                   is_allowed=bool, on_object=id) as server:
    print(server.port, flush=True)
    sys.stdin.read()
"""


def test_a_write_that_fails_is_out_of_resources_and_the_next_object_is_stored(tmp_path):
    command = [sys.executable, "-c", SERVER_ON_A_SMALL_DISK, tmp_path / "spool"]
    large = write_sparse_video(tmp_path / "a.dcm", 5_000_000)
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server,
        association_with(int(server.stdout.readline())) as association,
    ):
        assert association.send_c_store(large).Status == 0xA700
        assert association.send_c_store(small_video()).Status == 0
        assert not any((tmp_path / "spool").iterdir())
