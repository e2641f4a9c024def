"""The waits that grow with a site's years: its sheets, its audit trail and its backup."""

import shutil
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.pages.population import YEARS
from benchmarks.plan import Plan
from benchmarks.report import Line
from benchmarks.timing import CLEARLUMEN, helper, run_once, typical
from benchmarks.waits.backups import backup_and_restore
from benchmarks.waits.lines import waited
from benchmarks.waits.portal import signed_in

ENTRIES_PER_STUDY = 10
IN_A_WORKBOOK = 40_000  # audit entries; the portal refuses over 50,000


def records(studies: int, plan: Plan, folder: Path) -> Iterator[Line]:
    home, entries = folder / "home", ENTRIES_PER_STUDY * studies
    shutil.copytree(_population(studies, entries, plan.inputs.work), home)
    site, trail = f"{studies:,} studies", f"{entries:,} audit entries"
    in_workbook = min(entries, IN_A_WORKBOOK)
    since = date.today() - timedelta(days=365 * YEARS * in_workbook / entries)
    database = home / "clearlumen.sqlite3"
    plain_studies, plain_trail = (
        run_once(helper("programs.plain_csv", database, table))
        for table in ("studies_study", "audit_event")
    )
    pages = [
        (f"Printable quality report, {site}", "/quality/report/", None),
        (f"Quality figures as XLSX, {site}", "/quality/figures.xlsx", None),
        (f"Recalls as XLSX, {site}", "/recalls/list.xlsx", None),
        (f"{site} as CSV", "/quality/studies.csv", plain_studies),
        (f"{site} as XLSX", "/quality/studies.xlsx", plain_studies),
        (f"{trail} as CSV", "/audit/trail.csv", plain_trail),
        (f"About {in_workbook:,} audit entries as XLSX", f"/audit/trail.xlsx?start={since}", None),
    ]
    with signed_in(folder, "--only", "portal") as portal:
        for work, address, baseline in pages:
            fetch = partial(portal.time, partial(portal.ask, address, allow_redirects=False))
            run = typical(fetch, plan.repeats, short_s=1)
            yield waited(work, run, "the table as CSV, from `sqlite3`", baseline)
    start_up = run_once([*CLEARLUMEN, "peer", "list"], home=home)
    listing = run_once([*CLEARLUMEN, "study", "list"], home=home)
    yield waited(f"`study list`, {site}", listing, "`peer list`, which is all start-up", start_up)
    plain = run_once(["sha256sum", database])
    verifying = run_once([*CLEARLUMEN, "audit", "verify"], home=home)
    yield waited(f"`audit verify`, {trail}", verifying, "`sha256sum` of the database", plain)
    yield from backup_and_restore(f"{site} and {trail}", folder)


def _population(studies: int, entries: int, work: Path) -> Path:
    """Kept for a day, since its dates count back from the day on which it is made."""
    home = work / f"population-{studies}-{date.today()}"
    if not home.exists():
        for stale in work.glob(f"population-{studies}-*"):
            shutil.rmtree(stale)
        draft = home.with_name(f"{home.name}-draft")
        run_once(helper("pages.population", studies, "--entries", entries), home=draft)
        draft.rename(home)
    return home
