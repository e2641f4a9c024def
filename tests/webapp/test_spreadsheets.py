import csv
from datetime import UTC, date, datetime
from io import BytesIO, StringIO
from itertools import count

import openpyxl
import pytest

from ml.sheets import Table, writing
from webapp.common.spreadsheets import csv_response, xlsx_response

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1", "a;=1+1", 'a;"=1+1', "a\n=1+1"]
NOON = datetime(2026, 7, 1, 10, tzinfo=UTC)
PLAIN = ["Müller, Jörg", "a\x00b", -1.5, None, date(2026, 7, 1), NOON]


@pytest.fixture(autouse=True)
def berlin(settings):
    settings.TIME_ZONE = "Europe/Berlin"


def csv_rows(*rows, delimiter=","):
    text = csv_response("t", Table("T", ["A"], rows)).getvalue().decode("utf-8-sig")
    return list(csv.reader(StringIO(text), delimiter=delimiter))[1:]


def workbook(*rows):
    response = xlsx_response("t", Table("T", ["A"], rows))
    with response.file_to_stream:
        return openpyxl.load_workbook(BytesIO(response.getvalue()))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_csv_cell_starts_a_formula_whatever_the_list_separator(delimiter):
    cells = [cell for row in csv_rows(["x", *FORMULAS], delimiter=delimiter) for cell in row]
    assert sum(cell.count("1+1") for cell in cells) == len(FORMULAS) - 1
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]


def test_xlsx_keeps_formulas_as_the_text_that_they_are():
    texts = [*FORMULAS, "#N/A", "007"]
    assert [(cell.value, cell.data_type) for cell in workbook(texts)["T"][2]] == [
        (text, "s") for text in texts
    ]


def test_other_values_keep_their_meaning():
    assert csv_rows(PLAIN) == [
        ["Müller, Jörg", "a\ufffdb", "-1.5", "", "2026-07-01", "2026-07-01T12:00:00+02:00"]
    ]
    assert list(workbook(PLAIN)["T"].values)[1] == (
        *("Müller, Jörg", "a\ufffdb", -1.5, None),
        *(datetime(2026, 7, 1), datetime(2026, 7, 1, 12)),
    )


def test_csv_is_sent_before_its_rows_end():
    chunks = iter(csv_response("t", Table("T", ["A"], ([n] for n in count()))))
    assert (next(chunks) + next(chunks)).startswith("\ufeffA\r\n0\r\n1\r\n".encode())


def test_a_long_table_goes_on_in_another_tab(monkeypatch):
    monkeypatch.setattr(writing, "ROWS_PER_TAB", 2)
    tabs = {tab.title: list(tab.values) for tab in workbook([1], [2], [3])}
    assert tabs == {"T": [("A",), (1,), (2,)], "T 2": [("A",), (3,)]}
