import threading
import time

from pynetdicom.association import Association

from dicom_node.net.flow_control import FlowControlledDimse
from dicom_node.services.scu import store
from tests.dicom_node.nodes import dicom_node
from tests.dicom_node.objects import write


def test_a_slow_reactor_does_not_take_the_response(tmp_path, monkeypatch, caplog):
    """Both threads are held up just where a busy machine holds them up once in a while."""
    wait, send = threading.Event.wait, FlowControlledDimse.send_msg

    def wake_late(event, timeout=None):
        woken, thread = wait(event, timeout), threading.current_thread()
        if isinstance(thread, Association) and thread.is_requestor:
            time.sleep(0.15)
        return woken

    def listen_late(*arguments):
        send(*arguments)
        time.sleep(0.3)

    monkeypatch.setattr(threading.Event, "wait", wake_late)
    monkeypatch.setattr(FlowControlledDimse, "send_msg", listen_late)
    paths = [write(tmp_path / f"{n}.dcm", SOPInstanceUID=f"1.2.{n}") for n in range(3)]
    with dicom_node(tmp_path) as node:
        store(node.peer, paths, calling_ae_title="PACS", timeout_s=5)
    assert len(node.kept) == 3
    assert "unexpected" not in caplog.text
