import json

import pytest
from click.testing import CliRunner

from tests.webapp.made import colonoscopy_result, make_study
from webapp.cli import main
from webapp.server import startup


@pytest.fixture
def run(db, monkeypatch):
    monkeypatch.setattr(startup, "start_django", lambda: None)  # pytest-django has done that
    return lambda line, stdin=None: CliRunner().invoke(main, line, stdin, catch_exceptions=False)


def test_peers_are_added_replaced_and_removed(run):
    run("peer add PACS --host localhost --port 104")
    run("peer add PACS --host 127.0.0.1 --port 4242 --allow-from 192.0.2.0/24,::1")
    assert json.loads(run("peer list --json").stdout) == [
        {
            "ae_title": "PACS",
            "host": "127.0.0.1",
            "port": 4242,
            "allow_from": ["192.0.2.0/24", "::1"],
        }
    ]
    assert "4242" in run("peer list").stdout
    assert run("peer remove PACS").exit_code == 0
    assert json.loads(run("peer list --json").stdout) == []
    assert "no peer" in run("peer remove PACS").stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("SEVENTEEN_LETTERS --host localhost --port 104", "16"),
        ("PACS --host 'no host' --port 104", "--host"),
        ("PACS --host localhost --port 0", "--port"),
        ("PACS --host localhost --port 104 --allow-from 10.1.2", "10.1.2"),
    ],
)
def test_a_bad_peer_is_refused(run, arguments, named):
    assert named in run(f"peer add {arguments}").stderr
    assert json.loads(run("peer list --json").stdout) == []


def test_studies_are_listed_and_retried(run):
    done = make_study(colonoscopy_result((3, 3, 3)))
    failed = make_study(state="failed", reason="Damaged.\x1b[2J")
    first, second = json.loads(run("study list --json").stdout)
    assert (first["study_uid"], first["state"], first["verdict"]) == (
        done.uid,
        "delivered",
        "adequate",
    )
    assert (second["state"], second["reason"]) == ("failed", failed.reason)
    assert "\x1b" not in CliRunner().invoke(main, "study list", color=True).stdout
    assert "nothing to retry" in run(f"study retry {done.pk}").stderr
    assert "no study" in run("study retry 1.2.3").stderr
    run(f"study retry {failed.uid}")
    assert json.loads(run("study list --json").stdout)[1]["state"] == "received"
