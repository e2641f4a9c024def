"""Backing up a home, and restoring it."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Line
from benchmarks.timing import CLEARLUMEN, run_once
from benchmarks.waits.lines import waited

COPY = 'cp -r "$0" "$1" && sync -f "$1" && find "$1" -type f -exec sha256sum {} +'
BASELINE = "`cp`, `sync` and `sha256sum`"


def backup_and_restore(what: str, folder: Path) -> Iterator[Line]:
    home, backups = folder / "home", folder / "backups"
    size_mb = sum(path.stat().st_size for path in home.rglob("*") if path.is_file()) / 1e6
    what = f"{what}, {size_mb:,.0f} MB"
    run_once(["sync", "-f", folder])  # earlier writes would be charged to the first that syncs
    plain = run_once(["sh", "-c", COPY, home, folder / "copied"])
    for work, command, where in (
        ("`backup` of", "backup", home),
        ("A second `backup` of", "backup", home),
        ("`restore` of", "restore", folder / "restored"),
    ):
        run = run_once([*CLEARLUMEN, command, backups], home=where)
        yield waited(f"{work} {what}", run, BASELINE, plain)
