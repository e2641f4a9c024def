"""A small PACS for the demo: it pushes files, and keeps what it is sent in a folder."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from dicom_node.files import move_durably
from dicom_node.net.associations import Peer
from dicom_node.net.spool import Spool
from dicom_node.objects.header import Header
from dicom_node.services.receiving import ReceivedObject
from dicom_node.services.scp import StorageServer
from dicom_node.services.scu import store

_LOOPBACK = "127.0.0.1"


class StandInPacs(AbstractContextManager["StandInPacs"]):
    """Listens on loopback from the moment it is built, and accepts any caller there."""

    def __init__(self, folder: Path, ae_title: str = "DEMO_PACS", port: int = 0) -> None:
        self._folder = folder
        self._headers: dict[Path, Header] = {}
        self._arrival = threading.Condition()
        self._server = StorageServer(
            ae_title=ae_title,
            host=_LOOPBACK,
            port=port,
            spool=Spool(folder, reserve=0),
            is_allowed=lambda caller: True,
            on_object=self._keep,
        )
        self.peer = Peer(ae_title, _LOOPBACK, self._server.port)

    def push(self, node: Peer, paths: Sequence[Path]) -> None:
        store(node, paths, calling_ae_title=self.peer.ae_title)

    def received(self) -> list[Path]:
        with self._arrival:
            return list(self._headers)

    def wait_for(self, condition: Callable[[list[Header]], bool], timeout_s: float) -> bool:
        """Whether the headers received so far came to meet the condition in time."""
        with self._arrival:
            return self._arrival.wait_for(lambda: condition([*self._headers.values()]), timeout_s)

    def stop(self) -> None:
        self._server.stop()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _keep(self, received: ReceivedObject) -> None:
        target = self._folder / f"{received.header.instance_uid}.dcm"
        move_durably(received.path, target)
        with self._arrival:
            self._headers[target] = received.header
            self._arrival.notify_all()
