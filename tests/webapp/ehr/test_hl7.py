import re
import socket
import ssl
from base64 import b64decode
from datetime import date
from threading import Event

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.findings import Gap
from tests.webapp import made
from tests.webapp.archives import work_without_pauses as work
from tests.webapp.ehr.records import Oru, ack, add_hl7
from tests.webapp.ehr.studies import CLEAN, DIRTY, analysed, correct, sign, withdraw
from tests.webapp.review.reviewing import Tab, capsule, colonoscopy, pdf_pages, signable
from webapp.ehr import sending
from webapp.ehr.hl7.encoding import Parsed, escape, escape_lines, segment
from webapp.ehr.hl7.mllp import END, START, Frames
from webapp.studies.models import Delivery


def test_an_independent_listener_gets_each_version_and_the_corrected_patient(medplum, alice):
    add_hl7(medplum.port, issuer="HOSPITAL")
    details = {"accession_number": "A-1", "patient_birth_date": date(1960, 2, 3)}
    study = signable(patient_name="Müller^Zoë^^Dr^Jr", patient_sex="F", **details)
    Tab(alice, study).sign()
    Tab(alice, study).amend().sign(amendment_reason="Seen again", comment="Washed | well")
    work()
    correct(study, patient_id="P2", patient_name="Other^Person")
    Tab(alice, study).amend().sign(amendment_reason="The right patient")
    work()
    withdraw(study)
    work()

    first, amended, void, refiled, _ = messages = [Oru(m) for m in medplum.set()["messages"]]
    assert [each.summary() for each in messages] == [
        *(("P1", "F", "F"), ("P1", "C", "C"), ("P1", "C", "W")),
        *(("P2", "F", "F"), ("P2", "C", "W")),
    ]
    documents = [each.obr.obr_3.to_er7() for each in messages]
    assert documents == [documents[0]] * 3 + [documents[3]] * 2 and len(set(documents)) == 2
    assert len({each.msh.msh_10.to_er7() for each in messages}) == 5
    assert first.pid.to_er7() == "PID|1||P1^^^HOSPITAL||Müller^Zoë^^Jr^Dr||19600203|F"
    assert (first.obr.obr_18.to_er7(), first.obr.obr_32.to_er7()) == ("A-1", "alice&Tester&Alice")
    values = first.values()
    scores = [values[f"BBPS-{part}"] for part in ("RIGHT", "TRANSVERSE", "LEFT", "TOTAL")]
    assert scores == ["1", "2", "3", "6"] and values["VERDICT"].startswith("inadequate^")
    assert (values["WITHDRAWAL-TIME"], values["113014"]) == ("180", study.uid)
    assert amended.values()["COMMENT"] == r"Washed \F\ well"
    assert "Other" not in void.message.to_er7() and void.values()["BBPS-TOTAL"] is None
    for message, name in (first, "Müller"), (refiled, "Other"):
        assert name in pdf_pages(b64decode(message.values()["PDF"].split("^")[4]))[0]


@pytest.mark.parametrize(
    "result, expected",
    [
        (capsule(), {"CC-CLEAR-WHOLE": "1", "VISIBILITY": "75", "COLON-TIME": None}),
        (colonoscopy(landmarks_s=None), {"WITHDRAWAL-TIME": None, "GAPS": "0"}),
    ],
)
def test_what_is_not_known_is_sent_as_not_known(listener, result, expected):
    sign(analysed(result))
    work()
    message = Oru(*listener.frames)
    assert expected.items() <= message.values().items()
    assert {message.obx[c].obx_11.to_er7() for c, v in expected.items() if v is None} == {"X"}


def test_an_amendment_deletes_what_it_no_longer_says(listener):
    gap = Gap(cause="Recording 2 is damaged.", start_s=70, length_s=12)
    study = sign(analysed(), (None, DIRTY[1].model_copy(update={"gaps": [gap]})))
    sign(study, CLEAN)
    work()
    first, second = map(Oru, listener.frames)
    assert first.values()["GAPS"] == "1" and "12.0 s" in first.values()["GAP-DETAILS"]
    assert (second.values()["GAPS"], second.obx["GAP-DETAILS"].obx_11.to_er7()) == ("0", "D")


def test_names_and_comments_stay_text(listener):
    odd = "a|b~c\\d&e\rOBX|9\x1c\r\x0bf"
    study = analysed(patient_name=f"{odd}^G", accession_number=odd, patient_id_issuer=odd)
    sign(study, signer=odd, amendment_reason=odd, corrections_json={"comment": f"^{odd}"})
    work()
    message = Oru(*listener.frames)
    escaped = r"a\F\b\R\c\E\d\T\e OBX\F\9   f"
    assert message.pid.pid_5.to_er7() == f"{escaped}^G" and message.obr.obr_18.to_er7() == escaped
    assert message.values()["COMMENT"].startswith(r"\S\a\F\b\R\c\E\d\T\e")
    assert rb"\T\e\.br\OBX\F\9" in listener.frames[0]


@given(st.text(st.sampled_from('|^~\\&"\r\n\x0b\x1c\x85 .brFXé')))
@settings(derandomize=True, deadline=None)
def test_no_text_adds_a_delimiter_or_is_lost(text):
    for escaped in escape(text), escape_lines(text):
        assert not re.search(r"[|^~&\x00-\x1f]", escaped) and escaped != '""'
    read = Parsed(segment("MSH", {2: "^~\\&", 3: escape(text)}).encode()).get("MSH", 3)
    assert read == re.sub("[\r\n\x0b\x1c\x85]", " ", text).strip() or text == '""'


def test_a_lost_or_late_acknowledgement_repeats_the_very_same_message(listener, monkeypatch):
    monkeypatch.setattr(sending, "FIRST_TIMEOUT_S", 0.25)
    given_up = Event()
    listener.answers = [lambda _: None, lambda id: given_up.wait(30) and ack("AA", id)]
    sign(sign(analysed()), CLEAN)
    for _ in range(2):
        work()
        assert "no acknowledgement came" in Delivery.objects.earliest("id").error
    given_up.set()
    monkeypatch.undo()
    work()
    first, *repeats, second = listener.frames
    assert repeats == [first, first] and Oru(second).summary() == ("P1", "C", "C")
    assert {each.outcome for each in Delivery.objects.all()} == {"delivered"}


def test_a_message_whose_acknowledgement_was_lost_is_still_withdrawn(listener):
    listener.answers = [lambda _: None]
    study = sign(analysed())
    work()
    withdraw(study)
    work()
    assert [Oru(each).summary()[2] for each in listener.frames] == ["F", "W"]


@pytest.mark.parametrize(
    "answer, error",
    [
        (lambda id: ack("AA", "ANOTHER"), "no acknowledgement of this message"),
        (lambda id: b"HTTP/1.1 400", "no acknowledgement of this message"),
        (lambda id: ack("AR", ""), "a rejection (AR)"),
        (lambda id: ack("CA", id) + END + START + ack("AE", f"{id}|No order"), "No order"),
        (lambda id: ack("AA", "ANOTHER") + END + START + ack("AA", id), ""),
        (lambda id: ack("CA", id), ""),
    ],
)
def test_only_an_acceptance_of_this_message_delivers_it(listener, monkeypatch, answer, error):
    monkeypatch.setattr(sending, "FIRST_TIMEOUT_S", 1)
    listener.answers = [answer]
    sign(analysed())
    work()
    delivery = Delivery.objects.get()
    assert delivery.outcome == ("pending" if error else "delivered") and error in delivery.error


def test_an_answer_may_arrive_in_pieces():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        frames = iter(Frames(ours, 5))
        theirs.sendall(START + b"one" + END + START + b"t")
        assert next(frames) == b"one"
        theirs.sendall(b"wo" + END)
        assert next(frames) == b"two"


def test_a_refusal_is_shown_with_its_cause_and_without_the_patient(listener, client_as, caplog):
    error = r"ERR|||204^Unknown key identifier^HL70357|E||||No SYNTHETIC, One \T\ P1 <b>here"
    listener.answers = [lambda id: ack("AE", id, error)] * 7
    study = sign(analysed())
    for _ in range(8):
        work()
    study.refresh_from_db()
    assert len(listener.frames) == 7 and study.state == "failed"
    assert "(AE). It says: Unknown key identifier; No …, … & … <b>here" in study.reason
    page = client_as("administrator").get("/deliveries/").text
    assert "Unknown key identifier" in page and "<b>here" not in page
    assert "(AE)" in caplog.text and "here" not in caplog.text
    withdraw(study)
    work()
    assert len(listener.frames) == 7  # it holds nothing to withdraw


@pytest.mark.parametrize("field", ["patient_id", "patient_name"])
def test_nothing_is_sent_without_a_patient(listener, field):
    sign(analysed(**{field: ""}))
    work()
    assert not listener.frames and "Correct the patient" in Delivery.objects.get().error


def test_the_accession_number_goes_where_the_site_reads_it(listener):
    add_hl7(listener.port, accession_field="OBR-3")
    sign(made.make_study(CLEAN, patient_id="P1", accession_number="A-1"))
    work()
    request = Oru(*listener.frames).obr
    assert request.obr_3.to_er7() == request.obr_18.to_er7() == "A-1" != request.obr_20.to_er7()


def test_tls_needs_a_trusted_certificate(listener, tmp_path, set_variables):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("ehr.test").configure_cert(context)
    listener.tls = context
    add_hl7(listener.port, tls=True, certificate_name="ehr.test")
    sign(analysed())
    work()
    assert "not trusted" in Delivery.objects.get().error and not listener.frames
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    set_variables(DICOM_TLS_CA=tmp_path / "ca.pem")
    work()
    assert Delivery.objects.get().outcome == "delivered"
