import pytest

from ml.datasets.ratings import is_rater_sheet, read_ratings
from ml.datasets.sheets import read_sheet
from ml.errors import LabelError
from ml.findings import Procedure


@pytest.fixture(autouse=True)
def files(pictures):
    (pictures("a.png", "b.png") / "v.mp4").touch()


@pytest.mark.parametrize(
    "text",
    [
        "No;Image;Anna;Dr. Ben;Notes\n1;a.png;2,0;3;blurred\n2;b.png;0;;\n",
        "file,rater,score\na.png,Anna,2\na.png,Dr Ben,3\nb.png,ANNA,0\n",
    ],
)
def test_a_column_or_a_row_for_each_rater(sheet, text):
    assert [item.scores for item in read_ratings(sheet(text), Procedure.COLONOSCOPY)] == [
        {"anna": {"score": 2}, "dr ben": {"score": 3}},
        {"anna": {"score": 0}},
    ]


@pytest.mark.parametrize(
    "text",
    [
        "video,Anna right,BBPS transverse (Anna),left_anna,Ben total,landmarks\n"
        'v.mp4,1,2,3,7,"5, 1:30, 200.5"\n',
        "file;reader;right;transverse;left;total;right_start_s;transverse_start_s;left_start_s\n"
        "v.mp4;Anna;1;2;3;6;5;90;200,5\nv.mp4;Ben;;;;7;5;0:01:30;200,5\n",
    ],
)
def test_segments_totals_and_landmarks(sheet, text):
    [item] = read_ratings(sheet(text))
    assert (item.procedure, item.landmarks_s) == (Procedure.COLONOSCOPY, (5, 90, 200.5))
    assert item.scores == {
        "anna": {"right": 1, "transverse": 2, "left": 3, "total": 6},
        "ben": {"total": 7},
    }


def test_the_clips_of_a_recording_share_a_group(sheet):
    first, second = read_ratings(sheet("file,clip,anna\nv.mp4,1,3\nv.mp4,2,0\n"))
    assert (first.procedure, first.clip, second.clip) == (Procedure.CAPSULE, 1, 2)
    assert first.group == second.group


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,anna,ben\na.png,2,2\nb.png,1,22\n", "row 3: ben is '22'"),
        ("file,right,transverse,left,total\nv.mp4,2,2,2,7\n", "row 2: the total of 7"),
        ("file,total\nv.mp4,10\n", "row 2: the total of 10"),
        ("file,bbps\nv.mp4,3\n", "needs right, transverse and left, or total"),
        ("file,right\na.png,3\n", "has one score"),
        ("file,rater,score\na.png,anna,3\na.png,anna,2\n", "row 3: an earlier row"),
        ("file,rater,score\na.png,anna,3\na.png,,2\n", "row 3: rater is missing"),
        ("file,total,landmarks\nv.mp4,6,9|5|20\n", "three rising times"),
        ("file,total,landmarks\nv.mp4,6,1.100|1.200|1.300\n", "thousands separator"),
        ("file,notes\na.png,fine\n", "no column holds scores"),
    ],
)
def test_a_bad_row_is_named(sheet, text, message):
    with pytest.raises(LabelError, match=message):
        read_ratings(sheet(text), Procedure.COLONOSCOPY)


def test_rater_sheets_are_told_from_label_sheets(sheet):
    assert is_rater_sheet(read_sheet(sheet("file,anna,ben\na.png,1,2\n")))
    assert is_rater_sheet(read_sheet(sheet("file,rater,bbps\na.png,anna,2\n")))
    assert not is_rater_sheet(read_sheet(sheet("file,bbps\na.png,2\n")))


@pytest.mark.parametrize(
    "headings",
    [
        "Rater 1 RC,Rater 1 TC,Rater 1 LC,Rater 2 RC,Rater 2 TC,Rater 2 LC",
        "Rater 1 RC,TC,LC,Rater 2 RC,TC,LC",
        "RC (rater 1),TC (rater 1),LC (rater 1),rater_2_right,transverse,left",
    ],
)
def test_segments_may_be_headed_by_their_initials(tmp_path, headings):
    (tmp_path / "a.mp4").touch()
    (sheet := tmp_path / "raters.csv").write_text(f"Video,{headings}\na.mp4,1,2,3,0,3,2\n")
    assert read_ratings(sheet)[0].scores == {
        "rater 1": {"right": 1, "transverse": 2, "left": 3, "total": 6},
        "rater 2": {"right": 0, "transverse": 3, "left": 2, "total": 5},
    }
