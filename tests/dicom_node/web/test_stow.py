import socket
import tracemalloc
from http.client import HTTPConnection
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset, uid

from dicom_node.errors import RetriableDicomError
from dicom_node.net.spool import Spool
from dicom_node.web import archive
from dicom_node.web.client import WebService
from dicom_node.web.multipart import DICOM_PARTS, read_parts
from tests.dicom_node.nodes import HOST, TOKEN, stow_node
from tests.dicom_node.objects import write, write_sparse_video

HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": f"{DICOM_PARTS}; boundary=B"}


@pytest.fixture
def node(tmp_path):
    with stow_node(tmp_path) as node:
        yield node
    assert not any(node.spool.iterdir())


@pytest.fixture
def video(tmp_path):
    return write(tmp_path / "a.dcm", SOPInstanceUID="1.2.1").read_bytes()


def in_parts(*parts):
    return b"".join(b"--B\r\nContent-Type: a/b\r\n\r\n%b\r\n" % each for each in parts) + b"--B--"


def post(node, body, path="/dicom-web/studies", method="POST", **headers):
    connection = HTTPConnection(HOST, node.port, timeout=30)
    connection.request(method, path, body, HEADERS | headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_each_object_gets_its_own_verdict(node, video, tmp_path):
    scan = write(tmp_path / "b", SOPClassUID=uid.CTImageStorage).read_bytes()
    odd = write(tmp_path / "c", uid.HTJ2K).read_bytes()
    status, content = post(node, iter([in_parts(scan, video, b"not DICOM", odd)]))  # in chunks
    answer = Dataset.from_json(content)
    assert status == 202
    assert [each.ReferencedSOPInstanceUID for each in answer.ReferencedSOPSequence] == ["1.2.1"]
    assert [each.FailureReason for each in answer.FailedSOPSequence] == [0x0122, 0xC122]
    assert [each.FailureReason for each in answer.OtherFailuresSequence] == [0xC000]
    assert [path.read_bytes() for path in node.kept] == [video]


def test_an_address_with_a_study_takes_only_that_study(node, video):
    assert post(node, in_parts(video), "/dicom-web/studies/1.2.3.5")[0] == 409
    status, content = post(
        node, in_parts(video), "/dicom-web/studies/1.2.3.4", Accept="application/dicom+xml"
    )
    assert (status, len(node.kept)) == (200, 1)
    assert "1.2.1" in ElementTree.fromstring(content).itertext()


def test_a_bad_request_is_told_why(node, video):
    assert post(node, in_parts(video), "/studies")[0] == 404
    assert post(node, None, method="GET")[0] == 405
    assert post(node, video, **{"Content-Type": "application/dicom"})[0] == 415
    assert post(node, in_parts(video), **{"Content-Type": DICOM_PARTS})[0] == 415
    assert post(node, in_parts(video), Authorization="Basic !é")[0] == 401
    assert post(node, in_parts()) == (400, b"The request holds no object.")
    assert b"before its last boundary" in post(node, in_parts(video)[:-20])[1]
    assert post(node, b"--B\r\nno header\r\n")[0] == 400
    assert node.kept == []


@pytest.mark.parametrize(
    ("token", "length", "first_line"),
    [("wrong", 10**9, b"401"), (TOKEN, 10**18, b"503"), (TOKEN, 10**6, b"100")],
)
def test_a_request_is_judged_before_its_body_is_sent(node, token, length, first_line):
    headers = HEADERS | {"Authorization": f"Bearer {token}", "Expect": "100-continue"}
    lines = [f"{k}: {v}" for k, v in (headers | {"Host": HOST, "Content-Length": length}).items()]
    with socket.create_connection((HOST, node.port), 30) as line:
        line.sendall("\r\n".join(["POST /dicom-web/studies HTTP/1.1", *lines, "", ""]).encode())
        assert line.recv(100).split()[1] == first_line


def test_an_object_that_is_not_recorded_is_never_answered_with_success(tmp_path, video):
    def fail(received):
        raise RetriableDicomError("The database is away.")

    with stow_node(tmp_path, on_object=fail) as node:
        assert post(node, in_parts(video))[0] == 503


def test_memory_stays_flat_at_both_ends(node, tmp_path):
    video = write_sparse_video(tmp_path / "a.dcm", 60_000_000)
    tracemalloc.start()
    archive.store(WebService(f"http://{HOST}:{node.port}/dicom-web", "anyone", TOKEN), [video])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert node.kept[0].stat().st_size == video.stat().st_size
    assert peak < 10_000_000


near_boundaries = st.lists(st.sampled_from([b"\r\n", b"\r", b"-", b"\r\n--", b"\r\n--Bx", b"a"]))


@given(st.lists(near_boundaries.map(lambda each: b"x" + b"".join(each))), st.integers(1, 20))
def test_parts_come_whole_wherever_the_chunks_end(tmp_path_factory, parts, size):
    body, came = in_parts(*parts), []

    def keep(part):
        came.append(part.finish().read_bytes())
        part.discard()

    chunks = (body[start : start + size] for start in range(0, len(body), size))
    read_parts(chunks, "B", Spool(tmp_path_factory.getbasetemp(), reserve=0), keep)
    assert came == parts
