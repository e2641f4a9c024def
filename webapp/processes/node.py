"""The DICOM node, joined to the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from django import db
from django.conf import settings

from dicom_node.errors import DicomError, RetriableDicomError
from dicom_node.scp import Caller, ReceivedObject, StorageServer
from webapp.environment import SettingError
from webapp.peers.models import Peer
from webapp.peers.registry import admit
from webapp.processes.service import Service
from webapp.studies.intake import Sender, receive
from webapp.studies.models import Origin


class Node(Service):
    def __init__(self) -> None:
        environment = settings.ENVIRONMENT
        try:
            self._server = StorageServer(
                ae_title=environment.ae_title,
                host=environment.bind,
                port=environment.dicom_port,
                spool=settings.HOME.spool,
                is_allowed=_is_allowed,
                on_object=_on_object,
            )
        except DicomError as error:
            raise SettingError(f"{error} See CLEARLUMEN_BIND and CLEARLUMEN_DICOM_PORT.") from error

    def run(self, up: Event) -> None:
        up.set()
        Event().wait()  # the server has its own threads

    def stop(self) -> None:
        self._server.stop()


@contextmanager
def _own_connection() -> Iterator[None]:
    """Each association has a thread, and so a connection that nothing else would close."""
    try:
        yield
    except db.OperationalError as error:
        raise RetriableDicomError("the database is away") from error
    finally:
        db.connection.close()


@_own_connection()
def _is_allowed(caller: Caller) -> bool:
    return admit(caller.ae_title, caller.address)


@_own_connection()
def _on_object(received: ReceivedObject) -> None:
    caller = received.caller
    peer = Peer.objects.get(ae_title=caller.ae_title)
    receive(
        received.path, received.header, Sender(caller.ae_title, caller.address, Origin.PUSHED, peer)
    )
