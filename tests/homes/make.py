"""Make a sample home of synthetic studies, through a release's own commands and pages.

    python -m tests.homes.make 0.2                    # by this checkout, with a backup of it
    python -m tests.homes.make 0.1 --first CHECKOUT   # by the first release, which had no review

Make one when a release is cut, and never again: later releases must open it as it is.
"""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from dicom_node.services.stand_in import StandInPacs
from tests.homes.visitor import Visitor
from tests.system.installation import CHECKOUT, Site
from tests.webapp import recordings

HERE = Path(__file__).parent
STATES = ["delivered", "delivered", "failed", "skipped", "delivered"]
COLONOSCOPY, CAPSULE, FAILED, SKIPPED, TO_SIGN = range(1, 6)  # their numbers


def synthetic_studies(folder):
    sound = recordings.colonoscopy(folder / "sound.dcm")
    return [
        recordings.colonoscopy(folder / "colonoscopy.dcm", scores=(2, 2, 2)),
        recordings.capsule(folder / "capsule.dcm", frames=4),
        recordings.damaged(sound, folder / "damaged.dcm", "corrupt"),
        recordings.still(folder / "still.dcm"),
        recordings.colonoscopy(folder / "to-sign.dcm", scores=(1, 1, 1)),
    ]


def review(site):
    clinician = Visitor(site.url)
    clinician.sign(COLONOSCOPY, comment="Synthetic. Größe ✓")
    clinician.correct(CAPSULE, comment="A synthetic draft.")

    def offered():
        return json.loads(clinician.post("/labelling/frames/next/"))["items"]

    clinician.post(site.wait(offered)[0]["answer"], value="2")
    site.wait(lambda: not json.loads(clinician.post("/labelling/frames/next/"))["preparing"])


def drop_bundle(home):
    """The stored copy of the shipped networks is ten times the size of all else."""
    with closing(sqlite3.connect(home / "clearlumen.sqlite3")) as database, database:
        database.execute("UPDATE bundles_knownbundle SET archive = ''")
    shutil.rmtree(home / "objects/bundles", ignore_errors=True)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


@click.command(help=__doc__)
@click.argument("release")
@click.option("--first", type=click.Path(exists=True, resolve_path=True, path_type=Path))
def make(release, first):
    with TemporaryDirectory() as name, StandInPacs(Path(name, "pacs")) as pacs:
        folder = Path(name)
        site = Site(folder, (sys.executable, (first or CHECKOUT) / "manage.py"))
        site.add_peer(pacs.peer)
        site.add_user()
        with site.serving():
            pacs.push(site.node, synthetic_studies(folder))

            def has_settled():
                return [each["state"] for each in site.studies().values()] == STATES

            site.wait(has_settled)
            if not first:
                review(site)
                site.wait(has_settled)
        (folder / "studies.json").write_text(json.dumps(site.studies(), indent=1))
        if not first:
            drop_bundle(site.home)
            site.run("backup", "backups")
        with tarfile.open(HERE / f"{release}.tar.xz", "w:xz") as archive:
            for each in ("studies.json", "home", *([] if first else ["backups"])):
                archive.add(folder / each, each, filter=anonymous)


if __name__ == "__main__":
    make()
