"""Figures, their targets, and the tables that show them."""

import operator
import os
import platform
import re
import shutil
import subprocess
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import cv2

from benchmarks.timing import Run, system_program

_RELATIONS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}
_HEADING = ("Job", "Figure", "CPU, peak memory", "Baseline", "Ratio", "Target", "Met")


@dataclass(frozen=True)
class Target:
    measured: float
    relation: Literal["at least", "at most", "under"]
    bound: float
    unit: str

    @property
    def is_met(self) -> bool:
        return bool(_RELATIONS[self.relation](self.measured, self.bound))

    def __str__(self) -> str:
        return f"{self.relation} {self.bound:g} {self.unit}".strip().replace(" %", "%")


@dataclass(frozen=True)
class Line:
    work: str
    figure: str
    run: Run | None = None
    baseline: str = ""
    baseline_run: Run | None = None
    ratio: str = ""
    targets: list[Target] = field(default_factory=list)

    @property
    def is_met(self) -> bool | None:
        return all(target.is_met for target in self.targets) if self.targets else None


@dataclass(frozen=True)
class Table:
    method: str
    lines: list[Line]


def not_measured(reason: str) -> Table:
    return Table(f"Not measured: {reason}", [])


def seconds(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 1000 else 0}f} s"


def speed_up(work: str, run: Run, name: str, baseline: Run, least: float | None) -> Line:
    times = baseline.wall_s / run.wall_s
    return Line(
        work,
        seconds(run.wall_s),
        run,
        f"{name}: {seconds(baseline.wall_s)}, {baseline.peak_mb:,.0f} MB",
        baseline,
        f"{times:.2f} times as fast",
        [Target(times, "at least", least, "times as fast")] if least else [],
    )


def hardware() -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    libraries = [f"{name} {version(name)}" for name in ("av", "onnxruntime", "pynetdicom")]
    return {
        "Processor": f"{processor[1] if processor else platform.machine()}, "
        f"{cv2.getNumberOfCPUs()} cores",
        "Memory": f"{memory_gb:.0f} GB",
        "GPU": _first_line("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"),
        "Software": ", ".join([f"Python {platform.python_version()}", *libraries]),
        "FFmpeg": _first_line("ffmpeg", "-version").partition(" Copyright")[0],
        "Orthanc": _first_line(system_program("Orthanc"), "--version").rpartition("/")[2],
        "Load average at the start": f"{os.getloadavg()[0]:.1f}",
    }


def _first_line(*command: str) -> str:
    if not shutil.which(command[0]):
        return "none"
    return subprocess.run(command, capture_output=True, text=True).stdout.partition("\n")[0]


def as_markdown(name: str, table: Table) -> str:
    rows = [_HEADING, ("---",) * len(_HEADING), *map(_cells, table.lines)] if table.lines else []
    grid = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return f"## {name}\n\n{table.method}\n\n{grid}"


def _cells(line: Line) -> tuple[str, ...]:
    cost = f"{seconds(line.run.cpu_s)}, {line.run.peak_mb:,.0f} MB" if line.run else ""
    targets = "; ".join(map(str, line.targets))
    met = {True: "yes", False: "**no**", None: ""}[line.is_met]
    return line.work, line.figure, cost, line.baseline, line.ratio, targets, met


def as_data(table: Table) -> dict[str, Any]:
    def describe(line: Line) -> dict[str, Any]:
        fields = asdict(line, dict_factory=lambda pairs: {k: v for k, v in pairs if k != "output"})
        return fields | {"met": line.is_met}

    return {"method": table.method, "lines": list(map(describe, table.lines))}
