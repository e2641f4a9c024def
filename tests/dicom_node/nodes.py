"""Servers that keep what they are sent, for the tests."""

from contextlib import contextmanager
from types import SimpleNamespace

from dicom_node.files import move_durably
from dicom_node.net.associations import Peer
from dicom_node.net.spool import Spool
from dicom_node.services.scp import StorageServer
from dicom_node.web.stow import StowServer

HOST = "127.0.0.1"
TOKEN = "the-token"


@contextmanager
def _serving(kind, folder, reserve, **options):
    node = SimpleNamespace(spool=folder / "spool", kept=[], callers=[])

    def keep(received):
        target = folder / "store" / received.header.instance_uid
        move_durably(received.path, target)
        node.kept.append(target)
        node.callers.append(received.caller)

    usual = {"host": HOST, "port": 0, "spool": Spool(node.spool, reserve), "on_object": keep}
    with kind(**usual | options) as node.server:
        node.port = node.server.port
        node.peer = Peer("NODE", HOST, node.port)
        yield node


def dicom_node(folder, reserve=0, **options):
    usual = {"ae_title": "NODE", "is_allowed": lambda caller: caller.ae_title == "PACS"}
    return _serving(StorageServer, folder, reserve, **usual | options)


def stow_node(folder, reserve=0, **options):
    usual = {"identify": lambda token, address: "PACS" if token == TOKEN else None}
    return _serving(StowServer, folder, reserve, **usual | options)
