"""Hospital records to send to: Medplum's, and a listener that misbehaves on request."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message

from tests import needs
from webapp.ehr.destinations import save_destination
from webapp.ehr.hl7.encoding import Parsed
from webapp.ehr.stand_in import StandInRecord

PACKAGES = Path(sys.prefix, "medplum", "node_modules")  # .ci/run installs them
SYSTEM = "urn:oid:2.999.1"


class Medplum:
    def __init__(self, mllp_port, http_port):
        self.port, self.root = int(mllp_port), f"http://127.0.0.1:{http_port}"
        self.url = f"{self.root}/fhir"
        self._session = requests.Session()
        self._session.trust_env = False

    def ask(self, method, path, body=None):
        answer = self._session.request(method, self.root + path, json=body, timeout=60)
        answer.raise_for_status()
        return answer.json()

    def set(self, **state):
        return self.ask("POST", "/state", state)

    def add_patient(self, value="P1", system=SYSTEM, family="Synthetic", **more):
        patient = {"identifier": [{"system": system, "value": value}], "name": [{"family": family}]}
        stored = self.ask("POST", "/fhir/Patient", {"resourceType": "Patient"} | patient | more)
        return f"Patient/{stored['id']}"

    def all(self, kind):
        found = self.ask("GET", f"/fhir/{kind}?_count=100")
        return [each["resource"] for each in found.get("entry", [])]


@contextmanager
def running_medplum():
    if not PACKAGES.exists():
        needs.missing("Medplum")
    command = [needs.program("node"), Path(__file__).parent / "medplum" / "server.cjs"]
    environment = os.environ | {"NODE_PATH": str(PACKAGES)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Medplum(*process.stdout.readline().split())
        finally:
            process.kill()


class Listener(StandInRecord):
    """Each of `answers` takes a control ID, and replaces one acknowledgement."""

    def __init__(self):
        super().__init__()
        self.frames, self.answers, self.tls = [], [], None

    def converse(self, connection):
        if not self.tls:
            return super().converse(connection)
        with suppress(OSError), self.tls.wrap_socket(connection, server_side=True) as secured:
            return super().converse(secured)

    def receive(self, message):
        self.frames.append(message)
        accepted = super().receive(message)
        return self.answers.pop(0)(Parsed(message).get("MSH", 10)) if self.answers else accepted


def ack(code, control_id, *more):
    header = "MSH|^~\\&|EHR|H|CLEARLUMEN|C|20260301120000||ACK^R01^ACK|1|P|2.5.1"
    return "\r".join([header, f"MSA|{code}|{control_id}", *more]).encode()


def add_hl7(port, name="Record", **settings):
    address = {"protocol": "hl7", "host": "127.0.0.1", "port": port}
    return save_destination(name, actor="test", **address | settings)


def add_fhir(url, name="Record", **settings):
    return save_destination(name, actor="test", protocol="fhir", url=url, **settings)


class Oru:
    """As hl7apy reads and validates it. Its strict mode would refuse a PDF for its length."""

    def __init__(self, frame):
        text = frame.decode() if isinstance(frame, bytes) else "\r".join(frame)
        self.message = parse_message(text, validation_level=VALIDATION_LEVEL.TOLERANT)
        self.message.validate()
        patient_result = self.message.oru_r01_patient_result
        order = patient_result.oru_r01_order_observation
        self.msh, self.pid, self.obr = (
            self.message.msh,
            patient_result.oru_r01_patient.pid,
            order.obr,
        )
        results = (group.obx for group in order.oru_r01_observation)
        self.obx = {each.obx_3.ce_1.to_er7(): each for each in results}

    def values(self):
        return {code: obx.obx_5.to_er7() if obx.obx_5 else None for code, obx in self.obx.items()}

    def summary(self):
        """The patient, OBR-25 and the verdict's OBX-11."""
        fields = self.pid.pid_3.cx_1, self.obr.obr_25, self.obx["VERDICT"].obx_11
        return tuple(each.to_er7() for each in fields)
