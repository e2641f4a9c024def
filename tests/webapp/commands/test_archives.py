import json

import pytest
from click.testing import CliRunner

from dicom_node.errors import UnreachableError
from dicom_node.services.receiving import Caller
from dicom_node.services.stand_in import StandInPacs
from tests.dicom_node.web_mock import mock_service
from webapp.audit.models import Event
from webapp.cli import main
from webapp.peers.admission import admit, identify
from webapp.peers.contact import web_service
from webapp.peers.models import Peer
from webapp.pulls.models import Pull
from webapp.server import startup


@pytest.fixture
def run(db, monkeypatch):
    monkeypatch.setattr(startup, "start_django", lambda: None)  # pytest-django has done that
    return lambda line, stdin=None: CliRunner().invoke(main, line, stdin, catch_exceptions=False)


def test_set_keeps_other_settings_and_add_replaces_them(run):
    def shown():
        return json.loads(run("peer show PACS").stdout)

    run("peer add OTHER --host localhost --port 104")
    run("peer add PACS --host localhost --port 104")
    usual = shown()
    run("peer set PACS --no-unsigned --kinds sr,pdf --forward-to OTHER --allow-from ::1")
    run("peer set PACS --commitment --tls --pull-by get --allow-from ''")
    changes = {"unsigned": False, "kinds": ["sr", "pdf"], "forward_to": ["OTHER"]}
    assert shown() == usual | changes | {"commitment": True, "tls": True, "pull_by": "get"}
    entry = Event.objects.filter(action="peer-saved").latest("pk")
    assert (entry.old["tls"], entry.new["tls"]) == (False, True)
    run("peer add PACS --host localhost --port 104")
    assert shown() == usual


def test_a_secret_is_never_shown_and_never_goes_to_another_url(run):
    run("peer add WEB --url https://localhost/dw/ --username me --secret-stdin", "hunter2\n")
    run("peer set WEB --no-unsigned")
    stored = Peer.objects.values_list("host", "url", "deliver_by", "pull_by").get()
    assert stored == ("localhost", "https://localhost/dw", "stow", "wado")
    assert web_service(Peer.objects.get()).secret == "hunter2"
    rows = [*Peer.objects.values(), *Event.objects.values()]
    assert "hunter2" not in run("peer show WEB").stdout + str(rows)
    run("peer set WEB --url https://localhost:8443/dw")
    assert Peer.objects.get().secret == ""


def test_after_a_change_of_key_results_wait_until_the_secret_is_entered_again(run, settings):
    with mock_service(lambda _: (200, {}, [])) as service:
        run(f"peer add WEB --url {service.url} --secret-stdin", "hunter2\n")
        settings.SECRET_KEY = "another key"
        assert "another CLEARLUMEN_SECRET_KEY. Enter it again" in run("peer test WEB").stderr
        with pytest.raises(UnreachableError):
            web_service(Peer.objects.get())
        run("peer set WEB --secret-stdin", "hunter2\n")
        assert run("peer test WEB").stdout == "WEB answers.\n"


def test_the_list_keeps_its_released_form(run):
    run("peer add ORTHANC --host localhost --port 4242 --allow-from 10.1.2.0/24")
    assert json.loads(run("peer list --json").stdout) == [
        {"ae_title": "ORTHANC", "host": "localhost", "port": 4242, "allow_from": ["10.1.2.0/24"]}
    ]
    run("peer remove ORTHANC")
    assert json.loads(run("peer list --json").stdout) == []


def test_a_token_works_from_the_peers_addresses_until_it_is_revoked(run):
    run("peer add TOWER --host 127.0.0.1 --results none")
    assert identify("", "127.0.0.1") is None
    token = run("peer token TOWER").stdout.strip()
    assert token not in str(list(Peer.objects.values()))
    assert (identify(token, "127.0.0.1"), identify(token, "127.0.0.2")) == ("TOWER", None)
    run("peer token TOWER --revoke")
    assert identify(token, "127.0.0.1") is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--host localhost", "--port"),
        ("--url ftp://localhost", "looks like"),
        ("--url http://localhost:port", "Port"),
        ("--url http://me:secret@localhost", "do not belong"),
        ("--url http://localhost --commitment", "needs a DICOM port"),
        ("--host localhost --port 104 --deliver-by stow", "needs a DICOMweb URL"),
        ("--host localhost --port 104 --kinds video", "video"),
        ("--host localhost --port 104 --forward-to NOBODY", "no other peer NOBODY"),
    ],
)
def test_settings_that_cannot_work_are_refused(run, options, cause):
    assert cause in run(f"peer add PACS {options}").stderr
    assert not Peer.objects.exists()


def test_a_peer_is_tested_and_refused_callers_are_listed(run, tmp_path):
    with StandInPacs(tmp_path, "PACS") as pacs:
        run(f"peer add PACS --host 127.0.0.1 --port {pacs.peer.port}")
        assert run("peer test PACS").stdout == "PACS answers.\n"
    assert "cannot be reached" in run("peer test PACS").stderr
    admit(Caller("PACS", "127.0.0.1", called_ae_title="TYPO"))
    assert "called another AE title" in run("peer refused").stdout


def test_a_pull_is_started_paused_resumed_and_cancelled(run):
    run("peer add PACS --host localhost --port 104")
    assert "before the first" in run("pull start PACS --from 2024-02-01 --to 2024-01-31").stderr
    assert "valid date" in run("pull start PACS --from 2024-02-30 --to 2024-03-31").stderr
    assert "no such peer" in run("pull start NONE --from 2024-01-01 --to 2024-01-31").stderr
    run("pull start PACS --from 2024-01-01 --to 2024-01-31 --modalities es,xc")
    [listed] = json.loads(run("pull list --json").stdout)
    assert (listed["modalities"], listed["state"]) == (["ES", "XC"], "running")
    number = listed["id"]
    Pull.objects.get().studies.create(uid="1.2.3", state="failed", attempts=6, error="It is lost.")
    assert json.loads(run(f"pull show {number} --json").stdout)["failures"] == {
        "1.2.3": "It is lost."
    }
    assert "paused: 0 of 31 days searched, 1 found, 1 failed" in run(f"pull pause {number}").stdout
    assert "1 waiting" in run(f"pull resume {number}").stdout
    assert "cancelled" in run(f"pull cancel {number}").stdout
    assert "it is cancelled" in run(f"pull resume {number}").stderr
    assert "no pull" in run(f"pull show {number + 1}").stderr
