"""Which child processes `serve` runs. The supervisor starts neither torch nor CUDA to find out."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import takewhile

from webapp.config.environment import Environment
from webapp.jobs.roles import Role

BESIDE_GPUS = "BESIDE_GPU_WORKERS"  # marks a worker whose device we chose, not the administrator


@dataclass(frozen=True, eq=False)
class ChildSpec:
    role: Role
    variables: tuple[tuple[str, str], ...] = ()
    cores: tuple[int, ...] = ()  # none: all

    def environment(self) -> dict[str, str]:
        return os.environ | dict(self.variables)


def child_specs(roles: Sequence[Role], environment: Environment) -> list[ChildSpec]:
    specs = [ChildSpec(role) for role in roles if role is not Role.ANALYSIS]
    if Role.ANALYSIS in roles:
        gpus = visible_gpus() if environment.device != "cpu" and find_spec("torch") else []
        cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        specs += analysis_specs(gpus, environment.cpu_workers, cores)
    return specs


def analysis_specs(gpus: list[str], cpu_workers: int | None, cores: list[int]) -> list[ChildSpec]:
    """One for each GPU. Those on the CPU divide the cores, since each fills all that it has."""
    specs = [ChildSpec(Role.ANALYSIS, (("CUDA_VISIBLE_DEVICES", gpu),)) for gpu in gpus]
    on_cpu = (("CLEARLUMEN_DEVICE", "cpu"), (BESIDE_GPUS, "1")) if gpus else ()
    count = cpu_workers or (0 if gpus else 1)
    for number in range(count):
        first, end = (n * len(cores) // count for n in (number, number + 1))
        specs.append(ChildSpec(Role.ANALYSIS, on_cpu, tuple(cores[first : max(end, first + 1)])))
    return specs


def visible_gpus() -> list[str]:
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return []
    return choose_gpus(listing.stdout.split(), os.environ.get("CUDA_VISIBLE_DEVICES"))


def choose_gpus(installed: list[str], visible: str | None) -> list[str]:
    """As CUDA reads its variable: up to the first entry that names no device."""
    if visible is None:
        return installed

    def names_one(entry: str) -> bool:
        is_index = entry.isdecimal() and int(entry) < len(installed)
        return is_index or entry.startswith(("GPU-", "MIG-"))

    return list(takewhile(names_one, map(str.strip, visible.split(","))))
