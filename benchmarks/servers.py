"""The receivers that are compared, each in a process of its own."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import (
    CHECKOUT,
    CLEARLUMEN,
    BenchmarkError,
    Command,
    environment,
    helper,
    run_once,
    system_program,
)

HOST = "127.0.0.1"
SENDER, RECEIVER = "BENCH_PACS", "CLEARLUMEN"
PATIENCE_S = 600
CLOCK_TICKS_PER_S = 100  # the unit of /proc/PID/stat
# Without it DCMTK, which Orthanc uses too, waits for a delayed acknowledgement after each object.
NO_DELAY = ("env", "TCP_NODELAY=1")


@dataclass(frozen=True)
class Server:
    pid: int
    port: int

    def storescu(self, path: Path, *options: object, syntax: str = "-xn") -> Command:
        address = ["-aet", SENDER, "-aec", RECEIVER, HOST, self.port]
        return [*NO_DELAY, system_program("storescu"), "-R", syntax, *options, *address, path]

    def peak_mb(self) -> float:
        """Summed over its processes, so pages that they share count more than once."""
        peaks = (re.findall(r"VmHWM:\s*(\d+)", text)[0] for text in self._about("status"))
        return sum(map(int, peaks)) * 1024 / 1e6

    def cpu_s(self) -> float:
        fields = (text.rpartition(")")[2].split() for text in self._about("stat"))
        return sum(int(each[11]) + int(each[12]) for each in fields) / CLOCK_TICKS_PER_S

    def _about(self, name: str) -> list[str]:
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        return [Path(f"/proc/{pid}/{name}").read_text() for pid in (self.pid, *children)]


@contextmanager
def clearlumen(folder: Path, *options: str, pacs_port: int | None = None) -> Iterator[Server]:
    port, http_port, unused_port = _free_ports(3)
    settings = {"home": folder / "home", "dicom_port": port, "http_port": http_port}
    address = ["--host", HOST, "--port", pacs_port or unused_port]
    run_once([*CLEARLUMEN, "peer", "add", SENDER, *address], **settings)
    with _running([*CLEARLUMEN, "serve", *options], folder, "is running", **settings) as pid:
        yield Server(pid, port)


@contextmanager
def portal(folder: Path) -> Iterator[str]:
    """The address of a home that `clearlumen` has left there. Nothing is indexed ahead."""
    port, http_port = _free_ports(2)
    settings = {"home": folder / "home", "dicom_port": port, "http_port": http_port}
    with _running([*CLEARLUMEN, "serve"], folder, "is running", playback_ahead=False, **settings):
        yield f"http://{HOST}:{http_port}/"


@contextmanager
def orthanc(folder: Path) -> Iterator[Server]:
    [port] = _free_ports(1)
    # Orthanc cannot bind to one address, so it is told to answer loopback alone.
    configuration = {
        "StorageDirectory": str(folder / "orthanc"),
        "HttpServerEnabled": False,
        "DicomAet": RECEIVER,
        "DicomPort": port,
        "DicomAlwaysAllowEcho": False,
        "DicomAlwaysAllowStore": False,
        "DicomCheckModalityHost": True,
        "DicomModalities": {"sender": [SENDER, HOST, port]},
    }
    path = folder / "orthanc.json"
    path.write_text(json.dumps(configuration))
    command = [*NO_DELAY, system_program("Orthanc"), path]
    with _running(command, folder, "Orthanc has started") as pid:
        yield Server(pid, port)


@contextmanager
def pynetdicom(folder: Path) -> Iterator[Server]:
    [port] = _free_ports(1)
    with _running(helper("programs.plain_scp", HOST, port, folder), folder, "Listening") as pid:
        yield Server(pid, port)


def _wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise BenchmarkError(f"{what} took over {PATIENCE_S} s.")
        time.sleep(0.1)


@contextmanager
def _running(command: Command, folder: Path, greeting: str, **settings: object) -> Iterator[int]:
    log, words = folder / "log", list(map(str, command))
    with log.open("w") as file:
        process = subprocess.Popen(
            words, stdout=file, stderr=file, cwd=CHECKOUT, env=environment(**settings)
        )

    def is_up() -> bool:
        if process.poll() is not None:
            raise BenchmarkError(f"A server ended: {log.read_text().strip().splitlines()[-1:]}")
        return greeting in log.read_text()

    with process:
        try:
            _wait_until(is_up, "Starting a server")
            yield process.pid
        finally:
            process.terminate()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]
