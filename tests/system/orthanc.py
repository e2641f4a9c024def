"""A real PACS for the tests."""

import json
from contextlib import contextmanager
from io import BytesIO

from pydicom import dcmread

from dicom_node.scu import Peer
from tests.needs import program
from tests.system.installation import free_ports, http, running, until


class Orthanc:
    def __init__(self):
        self.http_port, dicom_port = free_ports(2)
        self.peer = Peer("ORTHANC", "127.0.0.1", dicom_port)

    @contextmanager
    def serving(self, folder, node):
        # Orthanc cannot bind to one address, so it is told to answer loopback alone.
        configuration = {
            "StorageDirectory": str(folder / "orthanc"),
            "IndexDirectory": str(folder / "orthanc"),
            "HttpPort": self.http_port,
            "RemoteAccessAllowed": False,
            "DicomAet": self.peer.ae_title,
            "DicomPort": self.peer.port,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomModalities": {"node": [node.ae_title, node.host, node.port]},
        }
        path, log = folder / "orthanc.json", folder / "orthanc.log"
        path.write_text(json.dumps(configuration))
        with running([program("Orthanc"), path], log):
            until(lambda: http(self.http_port, "/system")[0] == 200, log.read_text)
            yield self

    def _ask(self, path, body=None):
        status, content = http(self.http_port, path, "POST" if body else "GET", body)
        assert status == 200, content
        return content

    def upload(self, path):
        """Returns Orthanc's ID for the study."""
        return json.loads(self._ask("/instances", path.read_bytes()))["ParentStudy"]

    def push(self, study):
        outcome = json.loads(self._ask("/modalities/node/store", study))
        assert outcome["FailedInstancesCount"] == 0

    def objects(self, study):
        instances = json.loads(self._ask(f"/studies/{study}/instances"))
        return [dcmread(BytesIO(self._ask(f"/instances/{each['ID']}/file"))) for each in instances]
