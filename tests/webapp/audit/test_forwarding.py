"""Against rsyslog, which insists on our certificate."""

import json
import signal
from base64 import b64decode
from xml.etree import ElementTree

import pytest
import trustme
from django.db import transaction
from django.utils import timezone
from pydicom.sr.codedict import codes as dicom_codes

from tests.needs import program
from tests.system.installation import until
from tests.system.services import HOST, Server
from tests.webapp.made import make_study
from webapp.atna import codes, collector, forwarding, messages
from webapp.atna.collector import configured_collector
from webapp.atna.forwarding import backlog
from webapp.audit.actions import Action
from webapp.audit.models import Event, Forwarding
from webapp.audit.trail import record
from webapp.config.environment import SettingError

pytestmark = pytest.mark.django_db(transaction=True)

CONFIGURATION = """
global(workDirectory="{folder}" maxMessageSize="32k" defaultNetstreamDriverCAFile="{folder}/ca"
       defaultNetstreamDriverCertFile="{folder}/server"
       defaultNetstreamDriverKeyFile="{folder}/server")
module(load="imtcp" streamDriver.name="gtls" streamDriver.mode="1"
       streamDriver.authMode="x509/name" permittedPeer="clearlumen.test")
input(type="imtcp" address="{host}" port="{port}" ruleset="atna")
template(name="line" type="string" string="%pri% %protocol-version% %app-name% %msgid% %msg%\\n")
ruleset(name="atna") {{ action(type="omfile" file="{folder}/received" template="line") }}
action(type="omfile" file="{folder}/own")
"""


class Rsyslog(Server):
    def prepare(self):
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(self.folder / "ca")
        for file, name in (("server", HOST), ("client", "clearlumen.test"), ("other", "x.test")):
            pem = self.authority.issue_cert(name).private_key_and_cert_chain_pem
            pem.write_to_path(self.folder / file)
        text = CONFIGURATION.format(folder=self.folder, host=HOST, port=self.port)
        (self.folder / "conf").write_text(text)
        (self.folder / "received").touch()

    def command(self):
        return [program("rsyslogd"), "-n", "-iNONE", "-f", self.folder / "conf"]

    def lines(self):
        return (self.folder / "received").read_text().split("\n")[:-1]

    def messages(self):
        return [ElementTree.fromstring(line.split(" ", 4)[4]) for line in self.lines()]

    def wait_for(self, count):
        """The entries from 1 to `count`. A kill may leave a part of a line, which is ignored."""
        links = list(Event.objects.values_list("number", "link"))
        assert len(links) == count
        until(lambda: all(f'"{n}:{link}"' in str(self.lines()) for n, link in links))


@pytest.fixture
def rsyslog(monkeypatch, set_variables):
    monkeypatch.setattr(collector, "SURVIVAL_S", 0.3)
    with Rsyslog() as server:
        files = {"CA_FILE": server.folder / "ca", "CERTIFICATE_FILE": server.folder / "client"}
        named = files | {"HOST": HOST, "PORT": server.port}
        set_variables(**{f"ATNA_{name}": value for name, value in named.items()})
        yield server


def forward():
    Forwarding.objects.update(due_at=timezone.now())
    forwarding.forward(configured_collector())


@transaction.atomic
def record_views(count):
    for _ in range(count):
        record(Action.VIEWED, "ana")


def test_an_entry_arrives_as_one_line_and_its_text_stays_text(rsyslog):
    name = 'Zoë^</x><b a="&">\n99 <85>1 forged\r\x1b[2J\x07'
    study = make_study(patient_id="P1", patient_id_issuer="H", patient_name=name)
    values = {"old": {"right": 1}, "new": {"right": name}}
    record(Action.EDITED, name, study, address="10.0.0.7", detail=name, **values)
    forward()
    rsyslog.wait_for(1)
    [line], [message] = rsyslog.lines(), rsyslog.messages()
    assert line.startswith("85 1 clearlumen IHE+RFC-3881 <AuditMessage>") and line.isprintable()
    spelt = 'Zoë^</x><b a="&">\\n99 <85>1 forged\\r\\x1b[2J\\x07'
    event, actor, _, _, entry, dicom_study, patient = message
    assert (event.get("EventActionCode"), event[0].get("csd-code")) == ("U", "110103")
    assert (actor.get("UserID"), actor.get("NetworkAccessPointID")) == (spelt, "10.0.0.7")
    assert dicom_study.get("ParticipantObjectID") == study.uid
    assert (patient.get("ParticipantObjectID"), patient[1].text) == ("P1^^^H", spelt)
    details = entry.findall("ParticipantObjectDetail")
    assert {
        each.get("type"): json.loads(b64decode(each.get("value"))) for each in details
    } == values
    assert backlog() == forwarding.Backlog(0, None, "")


def test_every_action_arrives_and_a_long_list_names_all_its_patients(rsyslog):
    wide = "\U0010ffff" * 300
    studies = [
        make_study(patient_id=f"{n}{wide}", patient_id_issuer=wide, patient_name=wide)
        for n in range(25)
    ]
    for action in Action:
        record(action, "ana", studies[0])
    values = {"detail": wide * 50, "old": {"a": wide * 50}, "new": {"a": wide * 50}}
    record(Action.SEARCHED, wide, shown=[each.pk for each in studies], **values)
    forward()
    until(lambda: len(rsyslog.lines()) == len(Action) + 5)
    patients = "*[@ParticipantObjectTypeCode='1']"
    named = [len(message.findall(patients)) for message in rsyslog.messages()]
    assert sorted(named) == [1] * len(Action) + [5] * 5


def test_nothing_is_lost_while_the_collector_is_down(rsyslog, monkeypatch):
    monkeypatch.setattr(forwarding, "BATCH", 3)
    with rsyslog.away():
        record_views(5)
        forward()
        assert backlog().entries == 5 and "refused" in backlog().error
    forward()
    rsyslog.wait_for(5)
    assert (len(rsyslog.lines()), backlog().error) == (5, "")


@pytest.mark.parametrize("moment", ["mid-stream", "frozen", "after reading all"])
def test_nothing_is_lost_when_the_collector_dies(rsyslog, monkeypatch, moment):
    record_views(20)
    close = collector._close

    def frames(event):
        if event.number == 10 and moment == "mid-stream":
            rsyslog.stop()
        elif event.number == 10 and moment == "frozen":  # the kernel goes on taking our bytes
            rsyslog.process.send_signal(signal.SIGSTOP)
        return messages.frames(event)

    def close_and_kill(line):
        if moment == "after reading all":
            close(line)
        rsyslog.stop()

    with monkeypatch.context() as patch:
        patch.setattr(forwarding, "frames", frames)
        patch.setattr(collector, "_close", close_and_kill)
        forward()
    assert backlog().entries == 20
    rsyslog.start()
    forward()
    rsyslog.wait_for(20)


@pytest.mark.parametrize("fault", ["our name", "no certificate", "their authority"])
def test_a_refused_certificate_counts_nothing_as_sent(rsyslog, set_variables, fault):
    if fault == "their authority":
        trustme.CA().cert_pem.write_to_path(rsyslog.folder / "stranger")
        set_variables(ATNA_CA_FILE=str(rsyslog.folder / "stranger"))
    else:
        other = str(rsyslog.folder / "other") if fault == "our name" else ""
        set_variables(ATNA_CERTIFICATE_FILE=other)
    record_views(1)
    forward()
    assert (backlog().entries, rsyslog.lines()) == (1, [])
    assert backlog().error


def test_nothing_is_forwarded_unless_configured_and_half_a_setting_is_refused(set_variables):
    assert (configured_collector(), backlog()) == (None, None)
    with pytest.raises(SettingError, match="CLEARLUMEN_ATNA_HOST"):
        set_variables(ATNA_PORT=6514)
    set_variables(ATNA_HOST=HOST)
    set_variables(ATNA_CERTIFICATE_FILE=__file__)
    with pytest.raises(SettingError, match="PEM"):
        configured_collector().tls()
    set_variables(ATNA_KEY_FILE="missing.pem")
    with pytest.raises(SettingError, match="CLEARLUMEN_ATNA_KEY_FILE: "):
        configured_collector().tls()


def test_the_codes_mean_what_dicom_says():
    standard = {each.value: each.meaning.lower() for each in dicom_codes.DCM.concepts.values()}
    ours = [each for each in vars(codes).values() if isinstance(each, codes.Code)]
    ours = {each.value: each.meaning.lower() for each in ours if each.scheme == "DCM"}
    assert ours == {value: standard[value] for value in ours}
