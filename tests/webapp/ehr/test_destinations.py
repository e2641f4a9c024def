"""The command, the page and `doctor`."""

import json

import pytest

from tests.system.installation import free_ports
from tests.webapp.commands.test_archives import run as run
from tests.webapp.ehr.records import add_fhir, add_hl7
from tests.webapp.ehr.studies import analysed, sign
from tests.webapp.operations.test_monitoring import scrape as scrape
from webapp.audit.models import Event
from webapp.operations.backups.restoring import lost_passwords
from webapp.peers.models import Destination
from webapp.peers.sealing import secret_of
from webapp.server.doctor.neighbours import check_destinations


def test_set_keeps_other_settings_and_add_replaces_them(run):
    def shown():
        [settings] = json.loads(run("ehr list --json").stdout)
        return settings

    assert "::1, port 2575" in run("ehr add EPR --hl7 [::1]:2575").stdout
    usual = shown()
    assert not usual["unsigned"]
    run("ehr set EPR --unsigned --tls")
    run("ehr set EPR --receiving-facility WEST")
    assert shown() == usual | {"unsigned": True, "tls": True, "receiving_facility": "WEST"}
    run("ehr add EPR --fhir https://localhost/fhir/")
    assert shown() == usual | {
        "protocol": "fhir",
        "url": "https://localhost/fhir",
        "host": "",
        "port": None,
    }
    run("ehr remove EPR")
    assert "no destination 'EPR'" in run("ehr test EPR").stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        ("", "'--hl7' or '--fhir'"),
        ("--hl7 localhost", "a host and a port"),
        ("--hl7 localhost:70000", "MLLP port"),
        ("--hl7 'no host':2575", "neither a host name"),
        ("--hl7 localhost:2575 --fhir http://localhost", "not both"),
        ("--fhir ftp://localhost", "Base URL"),
        ("--fhir http://me:secret@localhost", "do not belong in the URL"),
        ("--fhir http://localhost --tls", "only for HL7"),
        ("--fhir http://localhost --token-url http://localhost/token", "needs a client ID"),
    ],
)
def test_bad_settings_are_refused(run, options, cause):
    result = run(f"ehr add EPR {options}")
    assert result.exit_code and cause in result.stderr and not Destination.objects.exists()


def test_a_secret_is_sealed_and_never_goes_to_another_address(run, settings):
    run("ehr add EPR --fhir https://localhost/fhir --username me --secret-stdin", "hunter2\n")
    run("ehr set EPR --unsigned")
    assert secret_of(Destination.objects.get()) == "hunter2"
    rows = [*Destination.objects.values(), *Event.objects.values()]
    assert "hunter2" not in run("ehr list --json").stdout + str(rows)
    settings.SECRET_KEY = "another key"
    assert ["EPR was stored under another" in each for each in lost_passwords()] == [True]
    run("ehr set EPR --token-url https://localhost/token")
    assert Destination.objects.get().secret == ""


def test_a_test_sends_no_message_and_doctor_names_a_fault(listener, run):
    assert run("ehr test Record").stdout == "Record answers.\n" and not listener.frames
    add_fhir(f"http://127.0.0.1:{free_ports(1)[0]}/fhir", "Silent")
    assert "cannot be reached" in run("ehr test Silent").stderr
    assert [each.level for each in check_destinations()] == ["ok", "fault"]


def test_metrics_count_what_waits_for_a_destination(scrape):
    add_hl7(2575)
    assert scrape()["deliveries_waiting ehr:Record"] == 0
    sign(analysed())
    assert scrape()["deliveries_waiting ehr:Record"] == 1


def test_the_page_needs_only_the_chosen_protocols_fields(listener, client_as):
    client = client_as("administrator")
    entered = {"name": "EPR", "protocol": "hl7", "accession_field": "OBR-18", "url": "left over"}
    assert client.post("/ehr/new/", entered).context["form"].errors.keys() == {"host", "port"}
    entered |= {"host": "127.0.0.1", "port": listener.port, "test": ""}
    assert "EPR answers." in client.post("/ehr/new/", entered, follow=True).text
    assert "already a destination" in client.post("/ehr/new/", entered).text
