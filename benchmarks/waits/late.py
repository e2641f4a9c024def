"""A recording that arrives after its study has had a result."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import dcmread

from benchmarks import servers
from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target, seconds
from benchmarks.servers import PATIENCE_S, SENDER, Server
from benchmarks.timing import BenchmarkError, Run, run_once
from clearlumen.plain_video import wrap_video
from dicom_node.objects.header import Header
from dicom_node.objects.wrapping import StudyDetails
from dicom_node.services.stand_in import StandInPacs

RECORDINGS = 10


def late_recording(plan: Plan) -> Table:
    video, length_s = plan.inputs.colonoscopy(plan.colonoscopy_s), plan.colonoscopy_s / RECORDINGS
    with TemporaryDirectory(dir=plan.inputs.work) as name:
        folder = Path(name)
        pieces = _cut(video, length_s, folder)
        *early, last = _study(pieces, "late")
        single, whole = _study(pieces[-1:], "single"), _study(pieces, "whole")
        with (
            StandInPacs(folder / "pacs", SENDER) as pacs,
            servers.clearlumen(folder, pacs_port=pacs.peer.port) as server,
        ):
            _push(early, len(early), server, pacs)
            late = _push([last], len(pieces), server, pacs)
            alone = _push(single, 1, server, pacs)
            together = _push(whole, len(pieces), server, pacs)

    def compared(name: str, baseline: Run, most: float | None) -> Line:
        times = late.cpu_s / baseline.cpu_s
        return Line(
            f"The last of {len(pieces)} recordings, late",
            seconds(late.wall_s),
            late,
            f"{name}: {seconds(baseline.wall_s)}, {seconds(baseline.cpu_s)} of CPU",
            baseline,
            f"{times:.2f} times the CPU",
            [Target(times, "at most", most, "times the CPU")] if most else [],
        )

    return Table(
        f"Different 1080p recordings of about {length_s:g} s, pushed once to one `clearlumen "
        "serve`. The time runs until the PACS holds an SR that cites them all. It includes the "
        "default wait for more recordings: 10 s before a study of several is analysed, and 5 s "
        "while a single one is. So the server's CPU time is compared.",
        [compared("as a study of its own", alone, 1.25), compared("all at once", together, None)],
    )


def _cut(video: Path, length_s: float, folder: Path) -> list[Path]:
    cutting = f"-c copy -f segment -reset_timestamps 1 -segment_time {length_s}".split()
    command = ["ffmpeg", "-nostdin", "-v", "error", "-i", str(video), *cutting]
    subprocess.run([*command, folder / "piece-%02d.mp4"], check=True)
    return sorted(folder.glob("piece-*.mp4"))


def _study(videos: Sequence[Path], key: str) -> list[Path]:
    paths = [video.with_name(f"{key}-{video.stem}.dcm") for video in videos]
    for number, (video, path) in enumerate(zip(videos, paths, strict=True), 1):
        details = StudyDetails("Synthetic^Ann", key, "Colonoscopy", study_key=key, number=number)
        wrap_video(video, path, details)
    return paths


def _push(paths: Sequence[Path], scored: int, server: Server, pacs: StandInPacs) -> Run:
    """Until a new SR has come, which must rest on that many recordings."""
    earlier = len(pacs.received())

    def has_report(headers: list[Header]) -> bool:
        return any(header.dataset.Modality == "SR" for header in headers[earlier:])

    start, idle_cpu_s = time.perf_counter(), server.cpu_s()
    run_once([*server.storescu(paths[0]), *paths[1:]])
    if not pacs.wait_for(has_report, PATIENCE_S):
        raise BenchmarkError(f"No report came back within {PATIENCE_S} s.")
    run = Run(time.perf_counter() - start, server.cpu_s() - idle_cpu_s, server.peak_mb())
    [study] = dcmread(pacs.received()[-1]).CurrentRequestedProcedureEvidenceSequence
    if (cited := len(study.ReferencedSeriesSequence[0].ReferencedSOPSequence)) != scored:
        raise BenchmarkError(f"The report cites {cited} recordings of {scored}.")
    return run
