import csv
import re
from datetime import date
from html import unescape
from io import BytesIO, StringIO

import openpyxl
import pytest
from django.http import QueryDict

from tests.webapp.made import make_study
from webapp.accounts.roles import Role
from webapp.audit.models import Event
from webapp.quality.dashboards.drilldown import DrilldownForm
from webapp.quality.dashboards.exports import TABLES
from webapp.quality.targets import current_targets
from webapp.studies.models import Study

TOPICS = ["", "scores/", "withdrawal/", "agreement/", "delivery/", "signature/"]
TOPICS += ["intubation/", "repeats/"]
PAGES = [f"/quality/{topic}" for topic in (*TOPICS, "report/", "studies/")]
FILES = ["/quality/figures.xlsx", "/quality/studies.xlsx", "/quality/studies.csv"]
FILES += [f"/quality/tables/{name}.csv" for name in TABLES]
HOSTILE = '=HYPERLINK("x")<script>&'


def cells(response):
    content = response.getvalue()
    if "csv" in response["Content-Type"]:
        return list(csv.reader(StringIO(content.decode("utf-8-sig"))))
    book = openpyxl.load_workbook(BytesIO(content), data_only=True)
    return [list(row) for tab in book for row in tab.values]


def links_of(page):
    return set(re.findall(r'href="/quality/studies/\?([^"]*)">([\d,]+)<', page.text))


@pytest.mark.parametrize("query", ["", "procedure=colonoscopy&by=procedure&start=2026-02-01"])
def test_every_count_links_to_just_that_many_studies(fifteen, client_as, query):
    links = links_of(client_as(Role.AUDITOR).get(f"/quality/report/?{query}"))
    assert len(links) > 100
    for address, count in links:
        form = DrilldownForm(QueryDict(unescape(address)))
        assert form.is_valid()
        assert form.rows().count() == int(count), address


def test_the_missed_study_opens_for_clinicians_only(fifteen, client_as):
    address = "/quality/studies/?only=compared&verdict=inadequate&automatic_verdict=adequate"
    for role in Role:
        page = client_as(role).get(address)
        assert [row["id"] for row in page.context["page"]] == [fifteen[2].pk]
        assert (fifteen[2].get_absolute_url() in page.text) == (role is Role.CLINICIAN)


def test_nothing_names_a_patient_and_all_is_audited(fifteen, client_as):
    auditor = client_as(Role.AUDITOR)
    shown = [auditor.get(page).text for page in PAGES]
    shown += [str(cells(auditor.get(file))) for file in FILES]
    assert all("Adler" in text or "olonoscopy" in text for text in shown)
    assert not re.findall(r"(?i)secret|\b1953\b|2\.25\.\d{9}", " ".join(shown))
    assert Event.objects.filter(action="exported").count() == len(FILES) + 1
    assert Event.objects.filter(action="quality-viewed").count() == len(PAGES) - 1


@pytest.mark.parametrize("file", ["tables/preparation.csv", "studies.csv", "studies.xlsx"])
def test_a_filtered_file_names_its_filter(fifteen, client_as, file):
    response = client_as(Role.AUDITOR).get(f"/quality/{file}?endoscopist=Adler&end=2026-01-31")
    assert "-adler-start-to-2026-01-31." in response["Content-Disposition"]
    heading, *rows = cells(response)
    assert heading[-1] == "Selection"
    assert {row[-1] for row in rows} == {"Studies to 2026-01-31; endoscopist Adler"}


def test_a_hostile_name_stays_text(fifteen, client_as):
    Study.objects.update(endoscopist=HOSTILE, unit=HOSTILE, device=HOSTILE, regimen=HOSTILE)
    client = client_as(Role.ADMINISTRATOR)
    for page in (*PAGES, "/quality/endoscopists/"):
        text = client.get(page, {"unit": HOSTILE}).text
        assert "&lt;script&gt;" in text and "<script>" not in text
    for file in FILES[:4]:
        expected = f"'{HOSTILE}" if file.endswith("csv") else HOSTILE
        assert any(expected in row for row in cells(client.get(file)))


@pytest.mark.parametrize("query", ["", "?unit=South"])
def test_the_filters_offer_every_name_whatever_is_selected(fifteen, client_as, query):
    form = client_as(Role.AUDITOR).get(f"/quality/{query}").context["form"]
    offered = [name for _, name in form.fields["endoscopist"].widget.choices]
    assert offered == ["All", "Adler", "Baker", "(not recorded)"]


def test_the_export_holds_the_figures_of_the_selection(fifteen, client_as):
    rows = cells(client_as(Role.AUDITOR).get("/quality/tables/preparation.csv?endoscopist=Adler"))
    overall = dict(zip(*rows[:2], strict=True))
    assert [overall[key] for key in ("n", "Rate", "Unsigned in n")] == ["5", "0.6", "1"]


@pytest.mark.parametrize("days", [[], [date.min, date.max]])
def test_pages_open_without_results(client_as, days):
    for day in days:
        make_study(state="skipped", performed_on=day)
    client = client_as(Role.AUDITOR)
    assert {client.get(address).status_code for address in (*PAGES, *FILES)} == {200}


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("?start=2026-02-01&end=2026-01-01", "ends before it starts"),
        ("figures.xlsx?start=01/02/2026", "valid date"),
        ("?unit=%00", "Null characters"),
        ("studies/?timing=delivery&band=8", "less than or equal to 7"),
        ("studies.csv?only=patient_name", "valid choice"),
    ],
)
def test_a_bad_selection_is_explained(client_as, address, message):
    page = client_as(Role.AUDITOR).get(f"/quality/{address}")
    assert page.status_code == 400 and message in page.text


def test_targets_are_audited_settings_that_name_their_guideline(fifteen, client_as):
    old = current_targets().model_dump()
    new = old | {"adequate_percent": 95, "adequate_guideline": "AGA, aspirational"}
    assert client_as(Role.AUDITOR).post("/quality/targets/", new).status_code == 403
    client = client_as(Role.ADMINISTRATOR)
    for wrong in ("0.9", "100", "nan"):
        page = client.post("/quality/targets/", new | {"adequate_percent": wrong})
        assert list(page.context["form"].errors) == ["adequate_percent"]
    client.post("/quality/targets/", new)
    event = Event.objects.get(action="setting-changed")
    assert (event.actor, event.old, event.new) == ("administrator", old, new)
    assert "Target (AGA, aspirational)</dt><dd><strong>95%" in client.get("/quality/").text
