from datetime import date, timedelta
from io import BytesIO

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import LabelError
from ml.sheets import Layout, read_rows
from tests.webapp.made import make_study
from webapp.accounts.roles import Role
from webapp.audit.models import Event
from webapp.quality.imports import plan
from webapp.quality.imports.accessions import Accessions
from webapp.quality.jobs import forget_old_previews
from webapp.quality.merging import merge, undo
from webapp.quality.models import Preview
from webapp.studies.models import Spelling, Study

CLEAN = "Accession number,Regimen,Unit,Endoscopist\nAB-7731,PEG,North,Ito^Mei\n0004242,Sulfate,,\n"
IMPORTED = [("PEG", "North", "Ito, Mei"), ("Sulfate", "North", "")]
UNTOUCHED = [("", "South", ""), ("", "North", "")]


@pytest.fixture
def client(client_as):
    make_study(accession_number="AB-7731", unit="South")
    make_study(accession_number="0004242", unit="North")
    return client_as(Role.ADMINISTRATOR)


def upload(client, content, name="list.csv", **more):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post("/quality/import/", {"file": file, **more}, follow=True)


def confirm(client, preview):
    return client.post(preview.request["PATH_INFO"], {"confirm": ""}, follow=True)


def values():
    return list(Study.objects.order_by("id").values_list("regimen", "unit", "endoscopist"))


def xlsx(*rows, stray=None, merged=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if stray:
        book.active[stray] = "x"
    if merged:
        book.active.merged_cells.add(merged)
    book.save(file := BytesIO())
    return file.getvalue()


def test_preview_then_import_with_old_and_new_values_audited(client):
    preview = upload(client, CLEAN)
    assert "South</span> becomes <strong>North" in preview.text
    assert values() == UNTOUCHED
    assert "2 studies changed" in confirm(client, preview).text
    assert values() == IMPORTED
    edit = Event.objects.filter(action="edited").order_by("id").first()
    assert (edit.old["unit"], edit.new["unit"]) == ("South", "North")
    assert "has been used" in confirm(client, preview).text
    assert "changes nothing" in upload(client, CLEAN).text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "semicolons.csv",
            "\ufeffList of March\r\n\r\nUNIT;Notes;accession_no;Bowel prep;Endoscopist\r\n"
            'north ;"a\r\nb"; ab-7731;PEG;ITO\r\n;;;;\r\nn/a;;4242.0;Sulfate;-\r\n;Total: 2;;;\r\n',
        ),
        (
            "book.XLSX",
            xlsx(
                ["March"],
                ["Accession #", "Regimen", "Unit", "Endoscopist"],
                ["AB-7731", "PEG", "North", "Ito, Mei"],
                [4242, "Sulfate"],
                ["'0004242", "sulfate"],
            ),
        ),
    ],
    ids=["csv", "xlsx"],
)
def test_sheets_as_people_save_them(client, name, content):
    Spelling.objects.create(text="ITO", name="Ito, Mei")
    confirm(client, upload(client, content, name))
    assert values() == IMPORTED


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("ZZ-9911,PEG,,", "No study has this accession number"),
        (",PEG,,", "accession number is missing"),
        ("AB-7731,Other,,", "Another regimen is given for this study in row 2"),
        ("4242,,#REF!,", "error, #REF!"),
        (f"4242,,{'x' * 201},", "up to 200 characters"),
        ("4242,,a\0b,", "plain text"),
        ("1.23457E+11,PEG,,", "has rounded"),
    ],
)
def test_one_bad_row_stops_all(client, row, message):
    preview = upload(client, f"{CLEAN}{row}\n")
    first = preview.context["page"][0]
    assert (first.where, first.status) == ("row 4", "error") and message in first.message
    assert "Nothing was imported" in confirm(client, preview).text
    assert values() == UNTOUCHED


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t")])
def test_what_excel_saves_is_decoded_and_shown(client, encoding, delimiter):
    text = CLEAN.replace("Ito", "Müller").replace(",", delimiter).replace("\n", "\r\n")
    assert "<strong>Müller, Mei" in upload(client, text.encode(encoding)).text


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Zoë", "Œuvre", "Moviprep™", "1½ L", "2°C", "€", "ÉÈ"]), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_short_file_is_not_garbled(names, encoding):
    file = BytesIO("\r\n".join(["name", *names]).encode(encoding))
    rows = read_rows("a.csv", file, Layout(list, 10_000))
    assert [row.cells["name"] for row in rows] == names


NOTED = [["Accession", "Regimen", None, None], ["AB-7731", "PEG", None, "ask Dr Ito"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xlsx", xlsx(*NOTED)), ("a.csv", "Accession,Regimen,,\nAB-7731,PEG,,ask Dr Ito\n")],
    ids=["xlsx", "csv"],
)
def test_a_note_in_a_column_without_a_heading_is_ignored(client, name, content):
    confirm(client, upload(client, content, name))
    assert values()[0] == ("PEG", "South", "")


def import_name(client, name):
    return confirm(client, upload(client, f'Accession,Endoscopist\nAB-7731,"{name}"\n'))


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        *((typed, "Müller, Zoë") for typed in ("müller, zoë", "MULLER,ZOE", "Zoë Müller")),
        ("müller^zoë", "Müller, Zoë"),
        ("Zoë, Müller", "Zoë, Müller"),
        ("Müller, Anna", "Müller, Anna"),
    ],
)
def test_an_endoscopist_keeps_the_spelling_of_the_headers(client, typed, stored):
    make_study(physician="Müller^Zoë", endoscopist="Müller, Zoë")
    for _ in range(2):
        make_study(endoscopist="müller, zoë")  # as an earlier version imported it
    import_name(client, typed)
    assert values()[0][2] == stored


def test_undoing_merges_covers_studies_imported_meanwhile(client):
    for name in "ABC":
        make_study(physician=name, endoscopist=name)
    first, second = merge("A", "B"), merge("B", "C")
    import_name(client, "a")
    assert values()[0][2] == "C"
    undo(second)
    assert values()[0][2] == "B"
    undo(first)
    assert values()[0][2] == "A"


def test_undoing_a_merge_keeps_a_name_that_was_imported_as_it_is(client):
    make_study(endoscopist="B")
    Study.objects.filter(accession_number="AB-7731").update(physician="A", endoscopist="A")
    done = merge("A", "B")
    confirm(client, upload(client, "Accession,Regimen,Endoscopist\nAB-7731,PEG,B\n"))
    undo(done)
    assert values()[0][2] == "B"


def test_a_merge_since_the_preview_stops_all(client):
    make_study(endoscopist="Ito, Mei")
    preview = upload(client, CLEAN)
    merge("Ito, Mei", "Ito, M")
    assert "a merge has changed" in confirm(client, preview).text
    assert values()[:2] == UNTOUCHED


def test_a_wrong_value_is_cleared(client):
    confirm(client, upload(client, CLEAN))
    sheet = "Accession,Regimen,Unit,Endoscopist\nAB-7731,Not recorded,none,(not recorded)\n"
    preview = upload(client, sheet)
    assert "PEG</span> becomes <strong>(not recorded)" in preview.text
    confirm(client, preview)
    assert values()[0] == ("", "North", "")


def test_unknown_numbers_can_be_skipped_and_only_clinicians_see_any(client, client_as):
    for each, sees in ((client, False), (client_as(Role.CLINICIAN), True)):
        preview = upload(each, f"{CLEAN}ZZ-9911,PEG,,\n", skip_unknown="on")
        assert [number in preview.text for number in ("AB-7731", "ZZ-9911")] == [sees, sees]
    assert "has been used" in confirm(client, preview).text  # it is another user's
    confirm(each, preview)
    assert values() == IMPORTED
    assert upload(client_as(Role.AUDITOR), CLEAN).status_code == 403


def test_a_study_that_changed_since_the_preview_stops_all(client):
    preview = upload(client, CLEAN)
    Study.objects.filter(unit="North").update(regimen="Since")
    assert "row 3 has changed" in confirm(client, preview).text
    assert values()[0] == UNTOUCHED[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Name,Regimen\nx,y\n", "needs a heading row"),
        ("a.csv", CLEAN.replace("Ito", "ー山田").encode("shift_jis"), "save it as CSV UTF-8"),
        ("a.xlsx", xlsx(["Accession", "Unit"], merged="C1:XFD1048576"), "too many merged"),
        ("a.csv", CLEAN + "4242,x,,\n", "up to 2 at a time"),
        ("a.csv", CLEAN + "4242,a,b,Ito, Mei\n", "more cells than headings"),
        ("a.xlsx", CLEAN, "not a readable XLSX"),
        ("a.xlsx", xlsx(["Accession", "Unit"], stray="XFD1000000"), "as far as A1:XFD1000000"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_names_the_cause(client, monkeypatch, name, content, message):
    monkeypatch.setattr(plan, "MAX_ROWS", 2)
    assert message in upload(client, content, name).context["form"].errors["file"][0]


def test_only_a_certain_accession_number_matches(db):
    def study(number, patient="P", day=1):
        when = date(2026, 1, day)
        return make_study(accession_number=number, patient_id=patient, performed_on=when).pk

    padded, visit, long = study("007"), {study("V"), study("V")}, study("12345678901234567")
    study("7"), study("R"), study("R", day=2), study("S"), study("S", patient="Q")
    find = Accessions().find
    assert (find("007")[0], set(find("v")[0]), find("12345678901234567")[0]) == (
        [padded],
        visit,
        [long],
    )
    problems = {"7": "leading zeros", "07": "No study", "R": "or days", "S": "different patients"}
    for number, problem in (problems | {"12345678901234500": "rounded"}).items():
        with pytest.raises(ValueError, match=problem):
            find(number)


def test_the_limit_on_cells_is_for_all_tabs_together():
    book = openpyxl.Workbook()
    for _ in range(3):
        book.create_sheet()["T20"] = "x"
    book.save(file := BytesIO())
    with pytest.raises(LabelError, match="tabs that are not in use"):
        read_rows("a.xlsx", file, Layout(lambda cells: None, 20 * 1199))


def test_the_number_of_queries_does_not_grow_with_the_rows(client):
    for n in range(40):
        make_study(accession_number=f"N{n}")
    preview = upload(client, "Accession,Regimen\n" + "".join(f"N{n},R{n}\n" for n in range(40)))
    assert len(Event.objects.get(action="searched").shown()) == 40
    with CaptureQueriesContext(connection) as queries:
        confirm(client, preview)
    assert len(queries) < 40 == Event.objects.filter(action="edited").count()


def test_a_misspelt_heading_is_pointed_out(client):
    assert "Columns not read: unti." in upload(client, CLEAN.replace("Unit", "Unti")).text


def test_old_previews_are_forgotten(client):
    upload(client, CLEAN)
    Preview.objects.update(created_at=timezone.now() - timedelta(days=1))
    upload(client, CLEAN)
    forget_old_previews()
    assert Preview.objects.count() == 1
