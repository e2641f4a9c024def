from datetime import date

from playwright.sync_api import expect

from dicom_node.services.receiving import Caller
from dicom_node.services.stand_in import StandInPacs
from tests.webapp.archives import analysed, signed
from tests.webapp.browser import check_accessibility
from tests.webapp.queues import run_delivery_queue
from webapp.accounts.roles import Role
from webapp.archives.registry import remove_peer, save_peer
from webapp.audit.models import Event
from webapp.peers import admission
from webapp.peers.admission import admit, identify
from webapp.peers.models import Peer, RefusedCaller
from webapp.pulls.models import Pull
from webapp.studies.models import Delivery, Study

TITLE = "<b>PACS</b>"


def call(ae_title, address="127.0.0.1"):
    return admit(Caller(ae_title, address, called_ae_title="CLEARLUMEN"))


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_a_refused_caller_becomes_a_peer_whose_waiting_results_then_go(browse, tmp_path):
    page = browse(Role.ADMINISTRATOR)
    assert not call(TITLE)
    page.goto("/peers/")
    click(page, f"Allow {TITLE} from 127.0.0.1")
    expect(page.get_by_text("Its results wait until")).to_be_visible()
    assert call(TITLE)
    study = signed(analysed(peer := Peer.objects.get(), accession_number="ACC-77"))
    run_delivery_queue()

    page.goto("/deliveries/")
    expect(page.get_by_text("has no DICOM port")).to_be_visible()
    assert not any(each in page.content() for each in ("Synthetic", "ACC-77", study.uid))
    check_accessibility(page)

    with StandInPacs(tmp_path / "pacs", TITLE) as pacs:
        page.goto(peer.get_absolute_url())
        page.get_by_label("DICOM port").fill(str(pacs.peer.port))
        page.get_by_label("It may also send from").fill("10.1.2")
        click(page, "Save")
        expect(page.get_by_text("neither a host name")).to_be_visible()
        check_accessibility(page)
        page.get_by_label("It may also send from").fill("192.0.2.0/24")
        click(page, "Save and test")
        expect(page.get_by_text(f"{TITLE} answers.")).to_be_visible()
        check_accessibility(page)
        run_delivery_queue()
    assert Study.objects.get().state == "delivered"


def test_a_pull_is_started_followed_and_paused(browse):
    save_peer("PACS", "127.0.0.1", 104, actor="test")
    page = browse(Role.ADMINISTRATOR)
    page.goto("/pulls/")
    page.get_by_label("From", exact=True).fill("2024-01-01")
    page.get_by_label("To", exact=True).fill("2024-01-31")
    click(page, "Start the pull")
    expect(page.get_by_text("0 of 31 days searched")).to_be_visible()
    Pull.objects.update(days_searched=31)
    Pull.objects.get().studies.create(uid="1.2", day=date(2024, 1, 5), state="failed", error="Lost")
    expect(page.get_by_text("1 of 1 study, of which 1 failed")).to_be_visible(timeout=30_000)
    click(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    check_accessibility(page)


def test_allowing_adds_one_address_and_does_not_revive_old_ones(client_as):
    client = client_as(Role.ADMINISTRATOR)
    save_peer("PACS", "192.0.2.1", 104, actor="test")
    save_peer("OLD", "192.0.2.1", 104, ["192.0.2.0/24"], results="all", actor="test")
    remove_peer("OLD", actor="test")
    for title in ("PACS", "OLD"):
        assert not call(title, "198.51.100.7")
        client.post(f"/peers/refused/{RefusedCaller.objects.get().pk}/", {"allow": ""})
        assert call(title, "198.51.100.7")
    assert (call("PACS", "192.0.2.1"), call("OLD", "192.0.2.1")) == (True, False)
    assert Peer.objects.get(ae_title="OLD").results == "own"


def test_the_list_of_refused_callers_is_bounded(db, monkeypatch):
    monkeypatch.setattr(admission, "CALLERS_REMEMBERED", 2)
    for title in "AABCC":
        call(title)
    assert list(RefusedCaller.objects.values_list("ae_title", "calls")) == [("C", 2), ("B", 1)]


def test_a_new_peer_gets_segmentations_and_the_form_says_when_it_should_not(client_as):
    page = client_as(Role.ADMINISTRATOR).get("/peers/new/")
    assert "seg" in page.context["form"]["kinds"].value()
    assert "Untick Segmentations if this archive is viewed with OHIF" in page.text


def test_a_peer_is_added_given_a_token_and_removed(client_as):
    client = client_as(Role.ADMINISTRATOR)
    values = {"ae_title": "PACS", "host": "127.0.0.1", "results": "own", "kinds": ["sr"]}
    values |= {"deliver_by": "store", "pull_by": "move"}
    assert client.post("/peers/new/", values).status_code == 302
    assert "already a peer" in client.post("/peers/new/", values).text
    place = Peer.objects.get().get_absolute_url()
    token = client.post(f"{place}token/").context["token"]
    assert identify(token, "127.0.0.1") == "PACS"
    assert token not in client.get(place).text
    client.post(f"{place}remove/")
    assert (identify(token, "127.0.0.1"), client.get(place).status_code) == (None, 404)
    assert Event.objects.get(action="peer-removed").actor == "administrator"


def test_failed_deliveries_are_retried_or_given_up(client_as):
    client, peer = client_as(Role.ADMINISTRATOR), save_peer("PACS", "127.0.0.1", 104, actor="test")
    first, second, third = (analysed(peer).result.deliveries.get() for _ in range(3))
    Delivery.objects.update(outcome="failed", due_at=None)

    def outcomes():
        return list(Delivery.objects.order_by("pk").values_list("outcome", flat=True))

    client.post(f"/deliveries/{first.pk}/", {"cancel": ""})
    client.post(f"/deliveries/{second.pk}/")
    assert outcomes() == ["cancelled", "pending", "failed"]
    client.post(f"/deliveries/to/{peer.pk}/retry/")
    assert outcomes() == ["cancelled", "pending", "pending"]
    assert third.result.study.events.get(action="retried").actor == "administrator"
