"""A wait beside its baseline."""

from benchmarks.report import Line, seconds
from benchmarks.timing import Run


def waited(work: str, run: Run, name: str = "", baseline: Run | None = None) -> Line:
    if baseline is None:
        return Line(work, seconds(run.wall_s), run)
    beside, times = f"{name}: {seconds(baseline.wall_s)}", run.wall_s / baseline.wall_s
    return Line(work, seconds(run.wall_s), run, beside, baseline, f"{times:.1f} times as long")
