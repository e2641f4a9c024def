"""Clearlumen as a user runs it: commands and real processes, on loopback."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from dicom_node.services.scu import Peer

CHECKOUT = Path(__file__).parents[2]
PATIENCE_S = 180
FINAL_STATES = {"delivered", "skipped", "failed"}
# A developer's own settings stay out, but another bundle can be put through these tests.
UNINHERITED = re.compile("CLEARLUMEN_(?!BUNDLE)|DJANGO_|PYTHONPATH")
USER, PASSWORD = "clinician", "a phrase for the tests"


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def until(condition, explain=lambda: ""):
    """Another process gives no event to wait on, so ask until it answers."""
    deadline = time.monotonic() + PATIENCE_S
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{explain()}"
        time.sleep(0.1)
    return answer


def http(port, path, method="GET", body=None):
    """The status and body, or no status while nothing listens."""
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    try:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read()
    except ConnectionError:
        return None, b""
    finally:
        connection.close()


@contextmanager
def running(command, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE_S)


def is_alive(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


class Site:
    def __init__(self, folder, program=(sys.executable, CHECKOUT / "manage.py")):
        self.folder, self.program = folder, program
        self.home, self.log, self.temporary = folder / "home", folder / "log", folder / "tmp"
        self.temporary.mkdir()
        self.http_port, dicom_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.http_port}/"
        self.node = Peer("CLEARLUMEN", "127.0.0.1", dicom_port)
        self.environment = {k: v for k, v in os.environ.items() if not UNINHERITED.match(k)} | {
            "CLEARLUMEN_HOME": str(self.home),
            "CLEARLUMEN_HTTP_PORT": str(self.http_port),
            "CLEARLUMEN_DICOM_PORT": str(dicom_port),
            "TMPDIR": str(self.temporary),
        }

    def run(self, *arguments, stdin="", check=True):
        command = [*self.program, *map(str, arguments)]
        options = {"env": self.environment, "cwd": self.folder, "timeout": PATIENCE_S}
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    def add_peer(self, peer):
        self.run("peer", "add", peer.ae_title, "--host", peer.host, "--port", peer.port)

    def add_user(self):
        self.run("user", "add", USER, "--password-stdin", stdin=PASSWORD)

    @contextmanager
    def serving(self, *arguments):
        command = [*self.program, *(arguments or ["serve"])]
        with running(command, self.log, env=self.environment, cwd=self.folder) as self.process:
            self.wait(lambda: "is running" in self.log.read_text())
            yield self

    def wait(self, condition):
        def holds():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        return until(holds, self.log.read_text)

    def is_healthy(self):
        return http(self.http_port, "/healthz")[0] == 200

    def children(self):
        """Process IDs by role."""
        pids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text()
        lines = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in pids.split()}
        return {line.split("\0")[-2]: int(pid) for pid, line in lines.items() if line}

    def studies(self):
        return {
            each["study_uid"]: each
            for each in json.loads(self.run("study", "list", "--json").stdout)
        }

    def finished(self, uid):
        def final():
            study = self.studies().get(uid)
            return study if study and study["state"] in FINAL_STATES else None

        return self.wait(final)
