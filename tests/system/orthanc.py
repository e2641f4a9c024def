"""A real PACS for the tests."""

import json
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

from pydicom import dcmread

from dicom_node.net.associations import Peer
from tests.needs import missing, program
from tests.system.installation import free_ports, http, running, until

DICOMWEB = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")


class Orthanc:
    def __init__(self):
        self.http_port, dicom_port = free_ports(2)
        self.peer = Peer("ORTHANC", "127.0.0.1", dicom_port)
        self.url = f"http://127.0.0.1:{self.http_port}/dicom-web"

    @contextmanager
    def serving(self, folder, node, certificates=None, dicomweb=False, **more):
        """With certificates, its DICOM is over TLS both ways."""
        modality = {"AET": node.ae_title, "Host": node.host, "Port": node.port}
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
            "DicomModalities": {"node": modality | {"UseDicomTls": bool(certificates)}},
            **more,
        }
        if dicomweb:
            configuration["Plugins"] = [str(DICOMWEB) if DICOMWEB.exists() else missing(DICOMWEB)]
        if certificates:
            configuration |= {
                "DicomTlsEnabled": True,
                "DicomTlsCertificate": str(certificates.certificate),
                "DicomTlsPrivateKey": str(certificates.key),
                "DicomTlsTrustedCertificates": str(certificates.authorities),
            }
        path, log = folder / "orthanc.json", folder / "orthanc.log"
        path.write_text(json.dumps(configuration))
        with running([program("Orthanc"), path], log):
            until(lambda: http(self.http_port, "/system")[0] == 200, log.read_text)
            yield self

    def _ask(self, path, body=None, method=None):
        status, content = http(self.http_port, path, method or ("POST" if body else "GET"), body)
        assert status == 200, content
        return content

    def rest(self, path, body=None, method=None):
        return json.loads(self._ask(path, body and json.dumps(body), method) or "null")

    def empty(self):
        for patient in self.rest("/patients"):
            self.rest(f"/patients/{patient}", method="DELETE")

    def instance_uids(self):
        return {each["MainDicomTags"]["SOPInstanceUID"] for each in self.rest("/instances?expand")}

    def upload(self, path):
        """Returns Orthanc's ID for the study."""
        return json.loads(self._ask("/instances", path.read_bytes()))["ParentStudy"]

    def push(self, study):
        outcome = json.loads(self._ask("/modalities/node/store", study))
        assert outcome["FailedInstancesCount"] == 0

    def objects(self, study):
        instances = json.loads(self._ask(f"/studies/{study}/instances"))
        return [dcmread(BytesIO(self._ask(f"/instances/{each['ID']}/file"))) for each in instances]
