import csv
from datetime import UTC, datetime
from io import BytesIO

import pytest
from django.urls import reverse
from openpyxl import load_workbook

from tests.webapp.browser import check_accessibility
from tests.webapp.made import make_study
from webapp.accounts.roles import Role
from webapp.audit.actions import Action
from webapp.audit.models import Event, Forwarding
from webapp.audit.trail import SYSTEM, record
from webapp.audit_pages import export, paging

MARKUP = '=HYPERLINK("x")<img src=x>'


@pytest.fixture
def studies(db, monkeypatch, settings):
    settings.TIME_ZONE = "UTC"
    ours = make_study(pk=59, patient_id="P1", patient_name="Müller^Zoë")
    later = make_study(pk=60, patient_id="P1", patient_name="Müller^Zoë")
    other = make_study(pk=61, patient_id="P2", patient_name=MARKUP)
    entries = [
        (Action.RECEIVED, "PACS", ours, {"address": "10.0.0.9"}),
        (Action.ANALYSED, SYSTEM, ours, {}),
        (Action.VIEWED, "ana", ours, {"address": "10.0.0.1"}),
        (Action.EDITED, "ana", later, {"old": {"right": 1}, "new": {"right": 2}}),
        (Action.SEARCHED, "ben", None, {"shown": [59, 60, 61], "address": "10.0.0.2"}),
        (Action.LISTED, "cem", None, {"shown": [58, 61], "address": "10.0.0.2"}),
        (Action.VIEWED, "cem", other, {}),
    ]
    at = Event._meta.get_field("at")
    with monkeypatch.context() as patch:
        for day, (action, actor, study, more) in enumerate(entries, start=1):
            moment = datetime(2024, 3, day, 12, 0, 30, tzinfo=UTC)
            patch.setattr(at, "_get_default", lambda moment=moment: moment)
            record(action, actor, study, detail=f"#{day}", **more)
    return ours, later, other


@pytest.fixture
def admin(client_as):
    return client_as(Role.ADMINISTRATOR)


def listed(response):
    return "".join(
        each.detail[1] for each in response.context["page"].entries if "#" in each.detail
    )


@pytest.mark.parametrize(
    ("filters", "days"),
    [
        ({}, "7654321"),
        ({"start": "2024-03-02T12:00", "end": "2024-03-04T12:00"}, "432"),
        ({"action": "viewed"}, "73"),
        ({"actor": "ana", "action": "edited"}, "4"),
        ({"address": "10.0.0.2"}, "65"),
        ({"study": "59"}, "5321"),
        ({"patient": "P1"}, "54321"),
        ({"patient": "P2", "actor": "cem", "address": "10.0.0.2"}, "6"),
        ({"patient": "P2", "study": "1.2.3"}, ""),
    ],
)
def test_filters(studies, admin, filters, days):
    response = admin.post(reverse("audit-filter"), filters, follow=True)
    assert listed(response) == days
    assert "patient" not in response.redirect_chain[0][0]


@pytest.mark.parametrize(
    "query",
    [
        "start=soon",
        "end=9999-12-31T23:59",
        "start=2024-03-02&end=2024-03-01",
        "action=x",
        "actor=%00",
        "search=forgotten",
    ],
)
def test_a_wrong_filter_is_explained_and_exports_nothing(studies, admin, query):
    response = admin.get(f"{reverse('audit-csv')}?{query}", follow=True)
    assert b'role="alert" id="id_' in response.content and not listed(response)


def test_pages_lead_both_ways(studies, admin, monkeypatch):
    monkeypatch.setattr(paging, "ENTRIES_PER_PAGE", 2)
    pk = dict(Event.objects.values_list("detail", "pk"))

    def page(**query):
        return listed(admin.get(reverse("audit"), {"end": "2025-01-01"} | query))

    assert [page(), page(before=pk["#6"]), page(before=pk["#2"])] == ["76", "54", "1"]
    assert [page(after=pk["#1"]), page(after=pk["#6"]), page(before="9" * 30)] == ["32", "76", "76"]


def test_who_saw_counts_lists_and_leaves_out_the_neighbours(studies, admin):
    response = admin.post(reverse("audit-find"), {"patient": "P1"}, follow=True)
    assert [(each.name, dict(each.accesses)) for each in response.context["viewers"]] == [
        ("ben", {"In a list": 1}),
        ("ana", {"Opened": 1, "Edited or signed": 1}),
        ("PACS", {"Other": 1}),
    ]
    again = admin.get(response.redirect_chain[0][0])
    assert again.context["viewers"][0].accesses == {"In this trail": 1}


def ways_of(response):
    return {each.name: dict(each.accesses) for each in response.context["viewers"]}


def find(admin, patient, **more):
    return admin.post(reverse("audit-find"), {"patient": patient, **more}, follow=True)


def test_two_people_who_share_an_id_are_never_pooled(studies, admin):
    same_id = make_study(patient_id="P1", patient_id_issuer="NORTH", patient_name="Other^Person")
    record(Action.VIEWED, "dora", same_id)
    record(Action.LABELLED, "dora", same_id)
    undecided = find(admin, "P1")
    assert "viewers" not in undecided.context and len(undecided.context["studies"]) == 3
    refused = admin.get(f"{reverse('audit-csv')}?{undecided.request['QUERY_STRING']}", follow=True)
    assert b"Choose one of: (none), NORTH" in refused.content
    assert "dora" not in ways_of(find(admin, "P1", issuer="(none)"))

    chosen = find(admin, "P1", issuer="NORTH")
    assert ways_of(chosen)["dora"] == {"Opened": 1, "Labelled, nameless": 1}
    exported = {
        kind: admin.get(f"{reverse(f'audit-{kind}')}?{chosen.request['QUERY_STRING']}").getvalue()
        for kind in ("csv", "summary", "xlsx")
    }
    assert b"Other^Person" in exported["csv"] and "Müller".encode() not in exported["csv"]
    rows = csv.DictReader(exported["summary"].decode("utf-8-sig").splitlines())
    [dora] = [row for row in rows if row["Who"] == "dora"]
    assert (dora["Issuer"], dora["Opened"], dora["Edited or signed"]) == ("NORTH", "1", "0")
    book = load_workbook(BytesIO(exported["xlsx"]))
    assert book.sheetnames == ["Who saw the patient", "Audit trail"]
    assert "dora" in [cell.value for cell in book.active["C"]]


def test_a_corrected_study_counts_for_each_patient_while_it_bore_their_name(db, admin):
    study = make_study(patient_id="A", patient_name="First^Wrong")
    for reader, patient_id in (("ana", "B"), ("ben", "C")):
        record(Action.VIEWED, reader, study)
        record(Action.LISTED, reader, shown=[study.pk])
        old = {"patient_id": study.patient_id, "patient_id_issuer": "", "patient_name": "N^N"}
        study.patient_id = patient_id
        study.save()
        record(Action.PATIENT_CORRECTED, f"to {patient_id}", study, old=old)
    record(Action.VIEWED, "cem", study)
    record(Action.LISTED, "cem", shown=[study.pk])
    first, second, right = (find(admin, patient_id) for patient_id in "ABC")
    assert ways_of(first) == {"ana": {"Opened": 1, "In a list": 1}, "to B": {"Edited or signed": 1}}
    assert set(ways_of(second)) == {"to B", "ben", "to C"}
    assert {"ana", "ben", "cem"} <= set(ways_of(right))
    assert b"by mistake until" in first.content and b"by mistake" not in right.content


def test_exports_hold_what_is_filtered_as_text_and_are_recorded(studies, admin, monkeypatch):
    monkeypatch.setattr(paging, "READ_AT_ONCE", 2)
    query = {"study": studies[2].uid, "end": "2025-01-01"}
    text = admin.get(reverse("audit-csv"), query).getvalue().decode("utf-8-sig")
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["Patient name"], row["Studies shown"]) for row in rows] == [
        (f"'{MARKUP}", ""),
        ("", "58 61"),
        ("", "59 60 61"),
    ]
    tab = load_workbook(BytesIO(admin.get(reverse("audit-xlsx"), query).getvalue())).active
    assert (tab.max_row, tab["J2"].value, tab["J2"].data_type) == (4, MARKUP, "s")
    assert Event.objects.first().action == Action.AUDIT_EXPORTED
    assert Event.objects.first().shown() == [61]
    monkeypatch.setattr(export, "MOST_XLSX_ROWS", 2)
    assert b"export CSV" in admin.get(reverse("audit-xlsx"), query, follow=True).content


@pytest.mark.parametrize("name", ["audit", "audit-patient", "audit-csv", "audit-xlsx"])
def test_only_administrators(client_as, name):
    assert client_as(Role.CLINICIAN, Role.AUDITOR).get(reverse(name)).status_code == 403


def test_in_chromium(browse, studies):
    Forwarding.objects.create(sent=2, error="The collector cannot be used: it hung up")
    record(Action.RESTORED, "root")
    page = browse(Role.ADMINISTRATOR)
    page.goto(reverse("audit"))
    content = page.get_by_role("main").inner_text()
    assert all(each in content for each in ("<img src", "entries wait", "entries may be missing"))
    check_accessibility(page)
    page.get_by_label("Action").select_option("edited")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**/?action=edited")
    assert "right: from 1 to 2" in page.get_by_role("table").inner_text()

    page.get_by_role("link", name="Who saw a patient").click()
    page.get_by_label("Patient ID, name").fill("zoe muller")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="P1").first.click()
    page.get_by_role("heading", name="Who saw patient P1").wait_for()
    assert "P1" not in page.url + page.title()
    check_accessibility(page)
    page.get_by_role("link", name="ben").click()
    page.wait_for_url("**actor=ben")
    assert "3 studies shown" in page.get_by_role("table").inner_text()
