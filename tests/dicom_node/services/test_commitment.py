"""What Orthanc never does. The rest is tested against it, with the database."""

import threading

import pytest
from pynetdicom import AE, evt

from dicom_node.errors import DicomError
from dicom_node.net import spooling_dimse
from dicom_node.net.associations import Peer
from dicom_node.services import commitment
from dicom_node.services.commitment import (
    PUSH_MODEL,
    CommitmentHandler,
    CommitmentReport,
    Reference,
)
from tests.dicom_node.nodes import HOST, dicom_node

REFERENCES = [Reference("1.1", f"1.2.{number}") for number in range(50)]


def ask(peer, references=REFERENCES, on_report=print):
    commitment.ask(peer, "1.9", references, calling_ae_title="PACS", on_report=on_report)


def test_a_report_on_the_association_of_the_request_is_heard_and_answered(monkeypatch):
    monkeypatch.setattr(commitment, "LINGER_S", 60)
    entity, heard, answers, threads = AE("PACS"), [], [], []
    answered = threading.Event()

    def report(association, information):
        answered.wait(60)
        sent = association.send_n_event_report(information, 1, PUSH_MODEL, f"{PUSH_MODEL}.1")
        answers.append(sent[0].Status)

    def asked(event):
        arguments = event.assoc, event.action_information
        threads.append(threading.Thread(target=report, args=arguments))
        event.assoc.bind(evt.EVT_PDU_SENT, lambda _: answered.set())
        threads[0].start()
        return 0, None

    entity.add_supported_context(PUSH_MODEL)
    server = entity.start_server((HOST, 0), block=False, evt_handlers=[(evt.EVT_N_ACTION, asked)])
    try:
        ask(Peer("PACS", *server.server_address), on_report=lambda *given: heard.append(given))
        threads[0].join()
    finally:
        server.shutdown()
    assert (heard, answers) == ([("1.9", CommitmentReport(REFERENCES, {}))], [0])


def test_a_request_that_is_empty_too_long_or_not_recorded_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(spooling_dimse, "LARGEST_MESSAGE", 500)
    with dicom_node(tmp_path, commitment=CommitmentHandler(lambda *_: 1 / 0, print)) as node:
        for count, status in [(0, "0x0115"), (50, "0x0115"), (1, "0x0110")]:
            with pytest.raises(DicomError, match=status):
                ask(node.peer, REFERENCES[:count])
