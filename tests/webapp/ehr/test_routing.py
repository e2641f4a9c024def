"""What a hospital record is sent, and in which order."""

import pytest
from django.db import transaction

from tests.webapp import archives
from tests.webapp.archives import work_without_pauses as work
from tests.webapp.ehr.records import Oru, ack, add_hl7
from tests.webapp.ehr.studies import CLEAN, DIRTY, analysed, sign, withdraw
from tests.webapp.review.reviewing import analyse_again, signable
from webapp.ehr.destinations import remove_destination
from webapp.peers.models import Peer
from webapp.studies.changes import Change, announce
from webapp.studies.models import Delivery, Study


def received(listener):
    work()
    return "".join(Oru(each).summary()[2] for each in listener.frames)


@pytest.mark.parametrize(
    "unsigned, study, expected",
    [
        (False, {}, "F"),
        (True, {}, "PF"),
        (True, {"origin": "uploaded"}, "F"),
        (True, {"origin": "pulled"}, "F"),
        (True, {"quarantine_number": 1}, ""),
    ],
)
def test_only_pushed_studies_go_unsigned_and_only_on_request(listener, unsigned, study, expected):
    add_hl7(listener.port, unsigned=unsigned)
    sign(analysed(**study))
    assert received(listener) == expected
    assert all(b"not verified" in each for each in listener.frames[:-1])


def test_a_real_analysis_reaches_both_the_archive_and_the_record(listener, push, video, work):
    add_hl7(listener.port, unsigned=True)
    study = push(video)
    work()
    study.refresh_from_db()
    assert (study.state, received(listener), Delivery.objects.count()) == ("delivered", "P", 2)


@pytest.mark.parametrize("signed, expected", [(CLEAN, "FWF"), (DIRTY, "FC")])
def test_a_late_recording_withdraws_only_an_adequate_that_it_puts_in_doubt(
    listener, signed, expected
):
    study = sign(signable(signed))
    work()
    with transaction.atomic():
        analyse_again(study, DIRTY, late_recording=True)
        announce(study, Change.ANALYSED)
    sign(study)
    assert received(listener) == expected


@pytest.mark.parametrize("amended_at, status", [(0, "C"), (7, "F")])
def test_a_failed_version_cannot_follow_a_later_one(listener, client_as, amended_at, status):
    listener.answers = [lambda id: ack("AE", id)] * 7
    study = sign(analysed())
    for attempt in range(8):
        if attempt == amended_at:
            sign(study, CLEAN)
        work()
    client_as("administrator").post(f"/deliveries/{Delivery.objects.earliest('id').pk}/")
    assert received(listener) == "F" * 7 + status and Study.objects.get().state == "delivered"


def test_a_report_that_never_left_is_not_withdrawn(listener):
    study = sign(analysed())
    claimed = Delivery.objects.claim_next()
    withdraw(study)
    claimed.release()
    assert received(listener) == "" and not Delivery.objects.unfinished()


def test_a_busy_record_holds_up_neither_an_archive_nor_another_record(listener, pacs):
    sign(analysed())
    assert Delivery.objects.claim_next().destination == listener.destination
    other = add_hl7(listener.port, "Other")
    sign(archives.analysed(Peer.objects.get()))
    assert {each.recipient for each in Delivery.objects.due()} == {other, Peer.objects.get()}


def test_the_waiting_list_retries_and_a_removal_fails_in_plain_sight(listener, client_as):
    administrator = client_as("administrator")
    study = sign(analysed())
    Delivery.objects.update(outcome="failed", due_at=None)
    retry_all = f"/deliveries/to/record/{listener.destination.pk}/retry/"
    assert retry_all in administrator.get("/deliveries/").text
    administrator.post(retry_all)
    assert received(listener) == "F"
    assert study.events.get(action="delivered").detail == "Signed version 1 to Record."
    remove_destination(listener.destination, actor="test")
    withdraw(study)
    assert received(listener) == "F" and "removed" in administrator.get("/deliveries/").text


def test_a_report_signed_before_the_destination_existed_goes_once_on_request(listener, alice):
    study = sign(analysed(video_removed_at="2026-01-01T00:00Z"))
    address = f"/studies/{study.pk}/send/{add_hl7(listener.port, 'Later').pk}/"
    assert address in alice.get(study.get_absolute_url()).text
    alice.post(address)
    assert "still needs" in alice.post(address, follow=True).text
    assert received(listener) == "FF"
