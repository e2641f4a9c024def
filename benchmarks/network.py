"""The rows that involve the DICOM node."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import servers
from benchmarks.inputs import CLIP_S
from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target, seconds, speed_up
from benchmarks.servers import PATIENCE_S, SENDER, Server
from benchmarks.timing import BenchmarkError, Run, helper, median_run, run_once
from dicom_node.objects.header import Header
from dicom_node.services.stand_in import StandInPacs

Start = Callable[[Path], AbstractContextManager[Server]]
SMALL_PDU = 16384


def node(folder: Path) -> AbstractContextManager[Server]:
    return servers.clearlumen(folder, "--only", "node")


def receive(plan: Plan) -> Table:
    inputs, clip = plan.inputs, plan.inputs.colonoscopy(CLIP_S)
    length_s = round(CLIP_S * plan.received_mb * 1e6 / clip.stat().st_size)
    path = inputs.dicom(inputs.lengthened(clip, length_s))
    size_mb = path.stat().st_size / 1e6

    def send(start: Start, *options: object) -> Run:
        with TemporaryDirectory(dir=inputs.work) as folder, start(Path(folder)) as server:
            os.sync()  # earlier writes would be charged to this fsync
            idle_cpu_s = server.cpu_s()
            sent = run_once(server.storescu(path, *options))
            return Run(sent.wall_s, server.cpu_s() - idle_cpu_s, server.peak_mb())

    def write() -> Run:
        with TemporaryDirectory(dir=inputs.work) as folder:
            return run_once(["dd", f"if={path}", f"of={folder}/copy", "bs=1M", "conv=fsync"])

    def one_round() -> tuple[Run, ...]:
        small = send(node, "--max-send-pdu", SMALL_PDU)
        return small, send(node), send(servers.orthanc), send(servers.pynetdicom), write()

    rounds = [one_round() for _ in range(plan.repeats)]
    small, ours, orthanc, plain, disk = map(median_run, zip(*rounds, strict=True))
    work, memory = f"Receive {size_mb:.0f} MB", Target(ours.peak_mb, "under", 200, "MB")
    return Table(
        f"One H.264 object from `storescu` on loopback, into a fresh server each time; median of "
        f"{plan.repeats}. The time is the sender's whole command, so it includes fsync and the "
        "database row. CPU and memory are the server's, summed over the processes of "
        "`clearlumen serve --only node`. The sender has its default PDU size unless one is named.",
        [
            speed_up(work, ours, "Orthanc", orthanc, 3),
            speed_up(work, ours, "pynetdicom's defaults", plain, 2),
            speed_up(work, ours, "`dd conv=fsync`, no network", disk, None),
            speed_up(f"{work} in 16 kB PDUs", small, "pynetdicom's defaults", plain, None),
            Line(work, f"{size_mb / ours.wall_s:.0f} MB/s", ours, targets=[memory]),
        ],
    )


def turnaround(plan: Plan) -> Table:
    inputs = plan.inputs
    path = inputs.dicom(inputs.colonoscopy(CLIP_S))
    alone = helper("programs.warm_analysis", path)
    alone_s = median(float(run_once(alone).output) for _ in range(plan.repeats))
    waited_s = median(_deliver(path, inputs.work) for _ in range(plan.repeats))
    extra_s = waited_s - alone_s
    return Table(
        f"A {CLIP_S}-second 1080p recording, short so that the analysis does not drown the rest, "
        f"pushed to a newly started `clearlumen serve`; median of {plan.repeats}. The time runs "
        "until the PACS holds the SR, which is sent last. It starts with the sender's command, "
        "so it also includes the transfer.",
        [
            Line(
                "Received to delivered",
                seconds(waited_s),
                baseline=f"the analysis alone, with no start-up: {seconds(alone_s)}",
                ratio=f"{extra_s:+.2f} s",
                targets=[Target(extra_s, "at most", 3, "s more")],
            )
        ],
    )


def _deliver(path: Path, work: Path) -> float:
    return sum(send_and_await_report(work, lambda server: run_once(server.storescu(path))))


def send_and_await_report(work: Path, send: Callable[[Server], object]) -> tuple[float, float]:
    """The seconds that the sending took, and those from its end until the PACS holds the SR."""

    def has_report(headers: list[Header]) -> bool:
        return any(header.dataset.Modality == "SR" for header in headers)

    with (
        TemporaryDirectory(dir=work) as folder,
        StandInPacs(Path(folder, "pacs"), SENDER) as pacs,
        servers.clearlumen(Path(folder), pacs_port=pacs.peer.port) as server,
    ):
        start = time.perf_counter()
        send(server)
        sent = time.perf_counter()
        if not pacs.wait_for(has_report, PATIENCE_S):
            raise BenchmarkError(f"No report came back within {PATIENCE_S} s.")
        return sent - start, time.perf_counter() - sent
