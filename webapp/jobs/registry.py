"""An app declares its work as JOB_HANDLERS and PERIODIC_TASKS in its `jobs.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic

from django.apps import apps
from django.conf import settings

from webapp.jobs.base import Job, Row
from webapp.jobs.celery import Queue


def stall_limit() -> timedelta:
    """How long an analysis, or a whole process, may stand still."""
    return timedelta(seconds=settings.ENVIRONMENT.stall_seconds)


def _hand_back(row: Job) -> None:
    row.release(again_in=timedelta(), attempts=row.attempts - 1)


@dataclass(frozen=True)
class JobHandler(Generic[Row]):
    """Each callback takes a claimed row, and releases it whatever happens."""

    queue: Queue
    rows: type[Row]
    do: Callable[[Row], None]
    recover: Callable[[Row], None]  # its worker died or hung
    hand_back: Callable[[Row], None] = _hand_back  # its worker is stopping, or met an outage
    on_claim: Mapping[str, Any] = field(default_factory=dict)
    rank: int = 10  # a row is taken only while no duty of a lower rank has one due
    at_once: int = 2  # threads of its own in each delivery worker
    patience: timedelta = timedelta(hours=4)  # without progress, after which its worker ends


@dataclass(frozen=True)
class PeriodicTask:
    """Run again and again, by every delivery worker: two may run it at once."""

    every: timedelta
    run: Callable[[], None]


def duties(queue: Queue | None = None) -> list[JobHandler]:
    chosen = [duty for duty in _declared("JOB_HANDLERS") if queue in (None, duty.queue)]
    return sorted(chosen, key=lambda duty: duty.rank)


def routines() -> list[PeriodicTask]:
    return _declared("PERIODIC_TASKS")


@cache
def _declared(name: str) -> list[Any]:
    ours = [app.name for app in apps.get_app_configs() if app.name.startswith("webapp.")]
    modules = [import_module(f"{app}.jobs") for app in ours if find_spec(f"{app}.jobs")]
    return [each for module in modules for each in getattr(module, name, [])]
