from playwright.sync_api import expect

from tests.webapp.browser import check_accessibility
from tests.webapp.made import make_study
from webapp.accounts.roles import Role


def test_an_auditor_reads_the_figures_and_finds_the_studies(fifteen, browse):
    page = browse(Role.AUDITOR)
    page.goto("/quality/")
    page.get_by_label("Endoscopist", exact=True).select_option("Baker")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".headline")).to_contain_text("40.0% to 80.0%")
    expect(page.get_by_role("img", name="Funnel plot")).to_be_visible()
    expect(page.get_by_role("link", name="Targets")).to_have_count(0)
    check_accessibility(page)
    page.locator(".headline").get_by_role("link", name="3").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("3 studies")
    check_accessibility(page)
    page.goto("/quality/report/")  # it holds every dashboard
    check_accessibility(page)


def test_an_administrator_imports_and_merges(browse):
    make_study(accession_number="1", endoscopist="Ito, Mei")
    make_study(accession_number="2")
    page = browse(Role.ADMINISTRATOR)
    page.goto("/quality/import/")
    sheet = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"Accession,Endoscopist\n2,ITO M\n"}
    page.get_by_label("Spreadsheet").set_input_files(sheet)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Import preview")
    check_accessibility(page)
    page.get_by_role("button", name="Import 1 row").click()
    expect(page.get_by_text("1 study changed")).to_be_visible()
    page.get_by_role("link", name="Names").click()
    page.get_by_role("button", name="Merge ITO M into Ito, Mei").click()
    expect(page.get_by_role("button", name="Undo the merge of ITO M")).to_be_visible()
    check_accessibility(page)
