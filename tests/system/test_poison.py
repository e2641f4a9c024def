"""Videos that crash or hang the worker."""

import signal
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.webapp import recordings
from tests.webapp.recordings import study_uid
from webapp.jobs.retries import ATTEMPTS

SECONDS = {"crash": 3, "hang": 4, "freeze": 5, "sound": 2}


def test_each_fails_alone(site, pacs, tmp_path):
    paths = {
        name: recordings.colonoscopy(tmp_path / f"{name}.dcm", SECONDS[name]) for name in SECONDS
    }
    uids = {name: study_uid(path) for name, path in paths.items()}
    with site.serving("serve", "--only", "node"):
        pacs.push(site.node, list(paths.values()))
    with closing(sqlite3.connect(site.home / "clearlumen.sqlite3")) as database:
        with database:  # a hang takes long, so these begin at their last attempt
            spend = f"UPDATE studies_study SET attempts = {ATTEMPTS - 1} WHERE uid IN (?, ?)"
            database.execute(spend, [uids["hang"], uids["freeze"]])
        site.environment["PYTHONPATH"] = str(Path(__file__).with_name("poison"))
        site.environment["CLEARLUMEN_STALL_SECONDS"] = "4"
        unfinished = "SELECT 1 FROM studies_study WHERE state NOT IN ('failed', 'delivered')"
        with site.serving("serve", "--only", "analysis", "--only", "delivery"):
            site.wait(lambda: not database.execute(unfinished).fetchall())
    studies, log = site.studies(), site.log.read_text()
    assert studies[uids.pop("sound")]["state"] == "delivered"
    for uid in uids.values():
        assert studies[uid]["state"] == "failed"
        assert f"Gave up after {ATTEMPTS} attempts" in studies[uid]["reason"]
    assert log.count(f"ended with status {-signal.SIGSEGV}") == ATTEMPTS
    assert f"study {studies[uids['hang']]['id']} made no progress" in log
    assert "Timeout (" in log
    assert not any(site.home.glob("scratch/*"))
