"""Time the portal's pages on a large synthetic population, through Django and without a network.

    python -m benchmarks.pages [--studies 100000] [--entries 5000000] [--home DIR] [--only TEXT]

CLEARLUMEN_DATABASE_URL names an empty PostgreSQL database to use in place of SQLite.
"""

import argparse
import os
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from django.conf import settings
from django.contrib.auth import get_user_model
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.pages import population, trail
from webapp.server.startup import start_django

RUNS = 5


@dataclass(frozen=True)
class Page:
    name: str
    address: str
    limit_ms: int = 500


def pages(studies: int) -> list[Page]:
    worklist, quality = reverse("study-list"), reverse("quality")
    behind = reverse("quality-studies")
    topics = ("scores", "intubation", "withdrawal", "repeats", "agreement", "delivery", "signature")
    return [
        Page("Worklist", worklist, 200),
        Page("Worklist, last page", f"{worklist}?page={studies}", 200),
        Page("Study", reverse("study", args=[studies // 2]), 200),
        Page("Recalls", reverse("recalls"), 200),
        Page("Quality, all time", quality),
        Page("Quality, one year", f"{quality}?start={date.today() - timedelta(days=365)}"),
        Page("Quality, five years by date", f"{quality}?start=2000-01-01&end=2999-01-01"),
        Page("Quality, one unit by regimen", f"{quality}?unit=Synthetic+North&by=regimen"),
        Page("Quality, one indication", f"{quality}?indication=screening"),
        *(Page(f"Quality, {topic}", reverse(f"quality-{topic}")) for topic in topics),
        Page("Quality, studies behind a rate", f"{behind}?only=rated&only=unsigned"),
        Page("Quality, last page of those", f"{behind}?only=rated&page={studies}"),
        Page("Quality, studies behind a band", f"{behind}?timing=signature&band=7"),
        Page("Quality, endoscopists", reverse("quality-endoscopists")),
        Page("Quality, report of all", reverse("quality-report")),
    ]


def audit_pages(client: Client, studies: int) -> list[Page]:
    from webapp.studies.models import Study

    audit, patient = reverse("audit"), Study.objects.get(pk=studies // 2).patient_id
    day = date.today() - timedelta(days=700)

    def searched(name: str, **form: str) -> str:
        return str(client.post(reverse(name), form)["Location"])

    return [
        Page("Audit, newest", audit),
        Page("Audit, oldest", f"{audit}?before=40"),
        Page("Audit, one day", f"{audit}?start={day}T00:00&end={day}T23:59"),
        Page("Audit, one user's edits", f"{audit}?actor=clinician7&action=edited"),
        Page("Audit, an address", f"{audit}?address=10.0.1.7"),
        Page("Audit, common filters that never meet", f"{audit}?actor=Clearlumen&action=viewed"),
        Page("Audit, three that never meet", f"{audit}?actor=PACS&action=viewed&address=10.0.0.2"),
        Page("Audit, a study", f"{audit}?study={studies // 2}"),
        Page(
            "Audit, a patient's views", searched("audit-filter", patient=patient, action="viewed")
        ),
        Page("Audit, who saw a patient", searched("audit-find", patient=patient)),
        Page("Audit, a name that nobody has", searched("audit-find", patient="nobody")),
    ]


def signed_in() -> Client:
    from webapp.accounts.roles import Role

    user, _ = get_user_model().objects.get_or_create(username="benchmark", roles=Role.values)
    client = Client(headers={"host": "localhost"})
    client.force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
    return client


def measure(client: Client, page: Page) -> bool:
    """Print the page's row, and say whether it is within its limit."""
    with CaptureQueriesContext(connection) as queries:  # this run also warms the caches
        response = client.get(page.address)
        count = len(queries)
    if response.status_code != 200:
        sys.exit(f"{page.address} answered {response.status_code}")
    walls, cpus = [], []
    for _ in range(RUNS):
        wall, cpu = perf_counter(), process_time()
        client.get(page.address)
        walls.append(1000 * (perf_counter() - wall))
        cpus.append(1000 * (process_time() - cpu))
    figures = f"{median(walls):.0f} | {max(walls):.0f} | {median(cpus):.0f} | {count}"
    print(f"| {page.name} | {figures} | {len(response.content) / 1000:.0f} |", flush=True)
    return median(walls) < page.limit_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100_000)
    parser.add_argument("--entries", type=int, default=5_000_000, help="in the audit trail")
    parser.add_argument("--home", type=Path, help="keep the population here, for the next run")
    parser.add_argument("--only", default="", help="time the pages whose name holds this")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["CLEARLUMEN_HOME"] = str(options.home or scratch)
        start_django()
        from webapp.audit.models import Event
        from webapp.demo.history import STUDY_UID
        from webapp.server.portal.service import load_pages
        from webapp.studies.models import Study

        if Study.objects.exclude(uid__startswith=STUDY_UID).exists():
            parser.error("this database holds studies that are not synthetic")
        if not Study.objects.exists():
            population.fill(options.studies)
        if not Event.objects.exists():
            trail.fill(options.entries, population.YEARS)
        load_pages()
        studies, client = Study.objects.count(), signed_in()
        size = f"{studies:,} synthetic studies and {Event.objects.count():,} audit entries"
        print(f"{size} on {connection.display_name}, {RUNS} runs a page\n")
        print("| page | median ms | slowest ms | Django's CPU ms | queries | kB |")
        print("| --- " * 6 + "|")
        every = pages(studies) + audit_pages(client, studies)
        chosen = [page for page in every if options.only.lower() in page.name.lower()]
        if slow := [page.name for page in chosen if not measure(client, page)]:
            sys.exit(f"Over the limit: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
