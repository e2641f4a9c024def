"""Each wait on a small input and on a large one."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.plan import Plan
from benchmarks.report import Line, Table
from benchmarks.waits.evaluation import evaluation
from benchmarks.waits.recordings import reviews, uploads
from benchmarks.waits.records import records

Part = Callable[[Plan, Path], Iterator[Line]]


def waits(plan: Plan) -> Table:
    parts: list[Part] = [uploads, reviews]
    parts += [partial(records, studies) for studies in plan.site_studies]
    parts += [partial(evaluation, images) for images in plan.rated_images]
    lines: list[Line] = []
    for part in parts:
        with TemporaryDirectory(dir=plan.inputs.work) as folder:
            lines += part(plan, Path(folder))
    return Table(
        "Pages are fetched over loopback from `clearlumen serve` on SQLite, and their CPU and "
        "memory are the server's, summed over its processes. A sheet that takes under a second is "
        f"the median of {plan.repeats}, and all else is timed once. The studies, the audit trail "
        "and the ratings are synthetic.",
        lines,
    )
