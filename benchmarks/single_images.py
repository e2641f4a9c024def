"""The row for a capsule study that is sent as one small object for each frame."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import servers
from benchmarks.network import Start, node, send_and_await_report
from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target, seconds
from benchmarks.servers import Server
from benchmarks.timing import Run, median_run, run_once

SENDERS = 4


def receive_images(plan: Plan) -> Table:
    inputs, count = plan.inputs, plan.single_images
    whole, shares = inputs.capsule_images(count, 1), inputs.capsule_images(count, SENDERS)

    def send(start: Start, folders: Sequence[Path]) -> Run:
        with TemporaryDirectory(dir=inputs.work) as folder, start(Path(folder)) as server:
            return _send(server, folders)

    def one_round() -> list[Run]:
        return [send(to, each) for each in (whole, shares) for to in (node, servers.orthanc)]

    def line(how: str, ours: Run, orthanc: Run, least: float) -> Line:
        times = orthanc.wall_s / ours.wall_s
        return Line(
            f"Receive {count:,} images {how}",
            _rate(count, ours),
            ours,
            f"Orthanc: {_rate(count, orthanc)}",
            orthanc,
            f"{times:.2f} times as fast",
            [Target(times, "at least", least, "times as fast")],
        )

    rounds = [one_round() for _ in range(plan.repeats)]
    alone, orthanc_alone, shared, orthanc_shared = map(median_run, zip(*rounds, strict=True))
    return Table(
        "JPEG images of 336 x 336 pixels and one study, from `storescu +sd` on loopback, into a "
        f"fresh server each time; median of {plan.repeats}. `storescu` and Orthanc have "
        "`TCP_NODELAY=1`. CPU and memory are those of `clearlumen serve --only node`.",
        [
            line("on one association", alone, orthanc_alone, 0.5),
            line(f"from {SENDERS} senders", shared, orthanc_shared, 1),
        ],
    )


def image_study(plan: Plan) -> Table:
    inputs, count, parts = plan.inputs, plan.capsule_frames, 10
    folders = inputs.capsule_images(count, parts)
    with TemporaryDirectory(dir=inputs.work) as folder, node(Path(folder)) as server:
        runs = [_send(server, [each]) for each in folders]
    first, last = runs[0], runs[-1]
    _, waited_s = send_and_await_report(inputs.work, lambda server: _send(server, folders))
    alone = plan.analyze(inputs.capsule(count))
    return Table(
        f"A study of {count:,} single images, timed once. The time to the report runs from the "
        "last Success until the PACS holds the SR. It includes the wait for more images, which is "
        "10 s or a tenth of the transfer.",
        [
            Line(
                "Receive the last tenth",
                _rate(count // parts, last),
                last,
                f"the first tenth: {_rate(count // parts, first)}",
                first,
                f"{first.wall_s / last.wall_s:.2f} times as fast",
            ),
            Line(
                "Last image to delivered",
                seconds(waited_s),
                baseline=f"`analyze` on the same frames in one object: {seconds(alone.wall_s)}",
                baseline_run=alone,
                ratio=f"{waited_s - alone.wall_s:+.1f} s",
            ),
        ],
    )


def _send(server: Server, folders: Sequence[Path]) -> Run:
    """Each folder has a sender of its own. The time is the slowest one's whole command."""
    os.sync()  # earlier writes would be charged to these fsyncs
    idle_cpu_s = server.cpu_s()
    commands = [server.storescu(folder, "+sd", syntax="-xy") for folder in folders]
    with ThreadPoolExecutor(len(commands)) as pool:
        wall_s = max(run.wall_s for run in pool.map(run_once, commands))
    return Run(wall_s, server.cpu_s() - idle_cpu_s, server.peak_mb())


def _rate(count: int, run: Run) -> str:
    return f"{count / run.wall_s:,.0f} a second"
