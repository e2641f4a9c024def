import shutil
import socket
import struct
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from pynetdicom.sop_class import Verification

from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.net import listener, settings, spool
from dicom_node.net.associations import associate, plain_contexts
from dicom_node.services.scu import echo, store
from tests.dicom_node.nodes import HOST, dicom_node
from tests.dicom_node.objects import run, write_sparse_video
from tests.system.installation import until

MB = 1 << 20


def dcmtk(name, node, *arguments):
    return run(name, "-v", "-aet", "PACS", "-aec", "NODE", HOST, node.port, *arguments)


def test_one_association_too_many_is_told_so_and_strangers_take_no_place(tmp_path, monkeypatch):
    monkeypatch.setattr(listener, "MAX_TRANSFERS", 2)
    with dicom_node(tmp_path) as node, ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(socket.create_connection((HOST, node.port)))
        stack.enter_context(associate(node.peer, "PACS", plain_contexts(Verification)))
        with associate(node.peer, "PACS", plain_contexts(Verification)):
            refusal = dcmtk("echoscu", node).stdout
        assert "Rejected Transient" in refusal
        assert "Local Limit Exceeded" in refusal
        until(lambda: dcmtk("echoscu", node).returncode == 0)


@pytest.mark.parametrize("limit", ["MAX_CONNECTIONS", "MAX_CONNECTIONS_PER_ADDRESS"])
def test_one_connection_too_many_is_closed_at_once(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(listener, limit, 2)
    with dicom_node(tmp_path) as node, ExitStack() as stack:
        *_, last = (
            stack.enter_context(socket.create_connection((HOST, node.port), 5)) for _ in range(3)
        )
        assert last.recv(1) == b""


def test_a_pdu_that_claims_too_much_is_not_waited_for(tmp_path):
    with dicom_node(tmp_path) as node, socket.create_connection((HOST, node.port), 5) as line:
        line.sendall(struct.pack(">BxI", 1, settings.LARGEST_PDU + 1))
        assert line.recv(1) == b""
        echo(node.peer, calling_ae_title="PACS")


def test_a_slow_storage_is_not_taken_for_a_silent_sender(tmp_path):
    delays, small = [0, 2.1], write_sparse_video(tmp_path / "a.dcm", 100)
    with dicom_node(tmp_path, timeout_s=2, on_object=lambda _: time.sleep(delays.pop())) as node:
        store(node.peer, [small, small], calling_ae_title="PACS")
    assert delays == []


def test_the_reserve_is_kept_even_when_an_object_runs_into_it(tmp_path, monkeypatch):
    """The disk has 40 MB free, of which 20 MB are the default reserve."""
    most_used = 0

    def usage(folder):
        nonlocal most_used
        used = sum(path.stat().st_size for path in folder.iterdir())
        most_used = max(most_used, used)
        return SimpleNamespace(total=400 * MB, free=40 * MB - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)
    large = write_sparse_video(tmp_path / "large.dcm", 60 * MB)
    with dicom_node(tmp_path, reserve=None) as node:
        assert "OutOfResources" in dcmtk("storescu", node, "-R", "-xn", large).stdout
        assert 20 * MB < most_used < 30 * MB
        assert (node.kept, list(node.spool.iterdir())) == ([], [])
        store(node.peer, [write_sparse_video(tmp_path / "a.dcm", MB)], calling_ae_title="PACS")


def test_under_the_reserve_even_a_small_object_is_refused(tmp_path):
    small = write_sparse_video(tmp_path / "a.dcm", 100)
    with (
        dicom_node(tmp_path, reserve=1 << 60) as node,
        pytest.raises(RetriableDicomError, match="0xA700"),
    ):
        store(node.peer, [small], calling_ae_title="PACS")


def test_an_object_over_the_limit_is_refused_for_good(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "LARGEST_OBJECT", MB)
    large = write_sparse_video(tmp_path / "a.dcm", 2 * MB)
    with dicom_node(tmp_path) as node, pytest.raises(DicomError, match="0xC000"):
        store(node.peer, [large], calling_ae_title="PACS")
    assert not any(node.spool.iterdir())
