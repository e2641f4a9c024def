import hashlib

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.anatomy import Region, Site
from ml.datasets import cells
from ml.datasets.frame import LabelledFrame, Patch
from ml.datasets.reading import read_frames
from ml.errors import LabelError
from ml.findings import Procedure


@pytest.fixture(autouse=True)
def two_pictures(pictures):
    pictures("a.png", "more/b.png")


def labels(frames):
    return [(f.path.name, f.group, set(f.bbps), f.hidden_share) for f in frames]


EXPECTED = [("a.png", "7", {2}, 0.125), ("b.png", "7", {0, 1}, None)]


@pytest.mark.parametrize(
    "text",
    [
        "file,patient,bbps,hidden_percent\na.png,7,2,12.5\nmore/b.png,7,0-1,\n",
        "\ufeffFile;Patient ID;BBPS;Hidden %\r\na.png;007;2,0;12,5\r\nmore\\b.png;7;0\u20131;\r\n",
        "My labels\n\nfile\tvideo\tbbps\thidden percent\n\n"
        "a\t7.0\t2.0\t12.5%\n\t\t\t\nB.PNG\t7\t0 - 1\tn/a",
        'sep=,\n,"file","group","bbps","hidden_percent",\n,a.png, 7 ,2,"12,5",\n,b.png,7,0-1\n',
    ],
)
def test_sheets_read_as_people_save_them(sheet, text):
    assert labels(read_frames(sheet(text))) == EXPECTED


def test_a_workbook_with_merged_cells_and_percent_format(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    tab = book.create_sheet("Scores")
    tab.append(["File", "Patient", "BBPS", "Hidden percent"])
    tab.append(["a.png", 7, 2.0, 0.125])
    tab.append(["b.png", None, "0-1"])
    tab["D2"].number_format = "0.0%"
    tab.merge_cells("B2:B3")
    book.save(tmp_path / "labels.xlsx")
    assert labels(read_frames(tmp_path / "labels.xlsx")) == EXPECTED


def test_every_column_with_pictures_named_by_checksum(sheet, pictures, tmp_path):
    pictures("outline.png")
    checksum = hashlib.sha256((tmp_path / "more/b.png").read_bytes()).hexdigest()
    sheet(
        "sha256,procedure,patient,source,split,bbps,bbps_kind,usable,site,region,mask,content_kind\n"
        f"{checksum},Colonoscopy,P1,Oslo,val,3,expert,TRUE,Lower GI,sigmoid|rectum,outline.png,"
        "model-labelled\n",
        "frames.csv",
    )
    sheet(f"sha256,left,top,right,bottom,class\n{checksum},0,0,60,40,Dirty\n", "patches.csv")
    assert read_frames(tmp_path, images=tmp_path / "more") == [
        LabelledFrame(
            tmp_path / "more/b.png",
            Procedure.COLONOSCOPY,
            group="p1",
            source="Oslo",
            split="validation",
            bbps=frozenset({3}),
            usable=True,
            site=Site.LOWER_GI,
            regions=frozenset({Region.SIGMOID, Region.RECTUM}),
            patches=(Patch((0, 0, 60, 40), "dirty"),),
            mask=tmp_path / "outline.png",
            content_kind="model-labelled",
        )
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nfile,bbps\na.png,2\nb.png,4\n", "row 5: bbps is '4'"),
        ("file,bbps\na.png,2.5\n", "row 2: bbps is '2.5'"),
        ("file,bbps\na.png,02-Mar\n", "format the column as text"),
        ("file,bbps\nc.png,2\n", "row 2: file is 'c.png': no such file"),
        ("file,bbps\n,2\n", "row 2: file is missing"),
        ("file,bbps\na.png,2\na.png,3\n", "row 3: a.png has other labels in .* row 2"),
        ("file,bbps,hidden_percent\na.png,2,12,5\n", "row 2: more cells than headings"),
        ('file,bbps\na.png,"2\nb.png,3\n', "row 2: check the quotes"),
        ("file,patient,bbps\na.png,1,2\nb.png,1", "row 3: the file ends in the middle"),
        ("file,bbps,BBPS\na.png,2,3\n", "two columns mean bbps"),
        ("file,bpps\na.png,2\n", "no label column"),
        ("file,hidden_percent\na.png,2\n", "row 2: colonoscopy or capsule"),
        ("file,procedure,bbps\na.png,capsule,2\n", "a capsule frame has no BBPS"),
        ("file,site,region\na.png,upper-gi,cecum\n", "cannot have the site"),
        ("file,bbps\n", "expected a heading row"),
    ],
)
def test_a_bad_row_is_named(sheet, text, message):
    with pytest.raises(LabelError, match=message):
        read_frames(sheet(text))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.png,0,0,61,40,clean", "leaves its picture of 60 x 40"),
        ("b.png,0,0,9,9,clean", "no row in the frames sheet"),
        ("a.png,0,0,9,9,clean", "another class"),
    ],
)
def test_a_bad_patch_is_named(sheet, tmp_path, row, message):
    sheet("file,procedure\na.png,capsule\n", "frames.csv")
    sheet(f"file,left,top,right,bottom,class\na.png,0,0,9,9,dirty\n{row}\n", "patches.csv")
    with pytest.raises(LabelError, match=f"patches.csv, row 3: .*{message}"):
        read_frames(tmp_path)


@pytest.mark.parametrize("name", ["labels.csv", "labels.xlsx"])
def test_other_bytes_are_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"file,bbps\n\x81\x8d,2\n")
    with pytest.raises(LabelError, match="XLSX"):
        read_frames(tmp_path / name)


def test_a_misspelt_column_is_reported(sheet, caplog):
    read_frames(sheet("file,patient,bbps,useable\na.png,1,2,no\n"))
    assert "columns not read: useable" in caplog.text


@given(st.text("0123456789.,-+e% :nainf", max_size=8))
def test_a_cell_is_in_range_or_refused(text):
    checks = {cells.score_range: {0, 1, 2, 3}.issuperset, cells.percent: lambda x: 0 <= x <= 1}
    for parse, in_range in checks.items():
        try:
            value = parse(text)
        except ValueError as error:
            assert str(error).startswith("expected")
        else:
            assert in_range(value)
