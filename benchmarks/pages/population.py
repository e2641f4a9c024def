"""Fill the configured database with five years of synthetic studies.

    CLEARLUMEN_HOME=DIR python -m benchmarks.pages.population [STUDIES] [--entries N]

Findings come from invented tracks, through the real scoring rules. There is no video.
"""

import argparse

from django.db import connection

from benchmarks.pages import trail
from webapp.server.startup import start_django

YEARS = 5


def fill(count: int, seed: int = 0) -> None:
    """Django must be up, and hold no studies."""
    from webapp.demo.history import add_history
    from webapp.demo.sites import Site

    site = Site(count, YEARS, endoscopists=40, cases=120, signed_share=0.7, flawed_share=0.02)
    add_history(site, seed)
    if connection.vendor == "postgresql":  # as its autovacuum would within a minute
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=int, nargs="?", default=100_000)
    parser.add_argument("--entries", type=int, default=0, help="in the audit trail")
    options = parser.parse_args()
    start_django()
    from webapp.studies.models import Study

    if Study.objects.exists():
        parser.error("this database holds studies: set CLEARLUMEN_HOME to a new folder")
    fill(options.studies)
    if options.entries:
        trail.fill(options.entries, YEARS)


if __name__ == "__main__":
    main()
