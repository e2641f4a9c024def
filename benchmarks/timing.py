"""Time whole commands, start-up included."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

CHECKOUT = Path(__file__).parents[1]
CLEARLUMEN = (sys.executable, CHECKOUT / "manage.py")
SHORT_S = 6  # anything quicker is run three times

Command = Sequence[object]


class BenchmarkError(Exception):
    """A row could not be measured."""


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str = ""


def environment(**settings: object) -> dict[str, str]:
    """On the CPU unless told otherwise. Of the user's settings, only the bundle is kept."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "CLEARLUMEN_BUNDLE" or not name.startswith(("CLEARLUMEN_", "DJANGO_"))
    }
    settings = {"device": "cpu", **settings}
    return inherited | {f"CLEARLUMEN_{name.upper()}": str(v) for name, v in settings.items()}


def system_program(name: str) -> str:
    # pynetdicom installs its own storescu beside Python, and Orthanc is often off the path.
    path = os.pathsep.join(["/usr/bin", "/usr/sbin", *os.get_exec_path()])
    return shutil.which(name, path=path) or name


def helper(module: str, *arguments: object) -> Command:
    return [sys.executable, "-m", f"benchmarks.{module}", *arguments]


def run_once(command: Command, **settings: object) -> Run:
    words = list(map(str, command))
    done = subprocess.run(
        [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"), *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=CHECKOUT,
        env=environment(**settings),
    )
    name = " ".join(Path(word).name for word in words[:6])
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise BenchmarkError(f"`{name}` failed: {cause}")
    run = Run(**json.loads(done.stdout))
    click.echo(f"{run.wall_s:8.2f} s  {name}", err=True)
    return run


def median_run(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda run: run.wall_s)[len(runs) // 2]


def typical(measure: Callable[[], Run], repeats: int, short_s: float = SHORT_S) -> Run:
    runs = [measure()]
    if runs[0].wall_s < short_s:
        runs += [measure() for _ in range(repeats - 1)]
    return median_run(runs)
