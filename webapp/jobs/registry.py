"""An app declares its work as JOB_HANDLERS and PERIODIC_TASKS in its `jobs.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Generic

from django.apps import apps

from webapp.jobs.base import Row
from webapp.jobs.celery import Queue
from webapp.jobs.retries import RetryPolicy


@dataclass(frozen=True)
class JobHandler(Generic[Row]):
    queue: Queue
    model: type[Row]
    run: Callable[[Row], None]  # releases the claimed row, or raises for `retries` to do so
    retries: RetryPolicy[Row]
    on_claim: Mapping[str, Any] = field(default_factory=dict)
    rank: int = 10  # a row is taken only while no handler of a lower rank has one due
    threads: int = 2  # of its own, in each delivery worker
    stall_limit: timedelta = timedelta(hours=4)  # without progress, after which its worker ends


@dataclass(frozen=True)
class PeriodicTask:
    """Run again and again, by every delivery worker: two may run it at once."""

    every: timedelta
    run: Callable[[], None]


def handlers(queue: Queue | None = None) -> list[JobHandler]:
    chosen = [each for each in _declared("JOB_HANDLERS") if queue in (None, each.queue)]
    return sorted(chosen, key=lambda handler: handler.rank)


def periodic_tasks() -> list[PeriodicTask]:
    return _declared("PERIODIC_TASKS")


@cache
def _declared(name: str) -> list[Any]:
    ours = [app.name for app in apps.get_app_configs() if app.name.startswith("webapp.")]
    modules = [import_module(f"{app}.jobs") for app in ours if find_spec(f"{app}.jobs")]
    return [each for module in modules for each in getattr(module, name, [])]
