import csv
import shutil
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import clearlumen
from clearlumen.batch.run import score_into_table
from tests.webapp import recordings
from webapp.cli import main


@pytest.fixture(autouse=True)
def videos(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    shutil.copy(clip.with_suffix(".mp4"), "in/a.mp4")


def run(*arguments, table="t.csv"):
    arguments = ["analyze", *arguments, "--table", table]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def written():
    return {row["path"]: row for row in csv.DictReader(Path("t.csv").read_text().splitlines())}


def rows(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return written()


def test_any_mix_gets_a_row_each_and_a_bad_file_stops_nothing(clip):
    for folder in ("in/study", "in/elsewhere"):
        Path(folder).mkdir()
    shutil.copy(clip, "in/b.dcm")
    shutil.copy("in/a.mp4", "in/no suffix")
    Path("in/cut.dcm").write_bytes(clip.read_bytes()[:-500])  # a copy of b
    Path("in/empty.mp4").touch()
    Path("in/junk.dcm").write_text("junk")
    Path("in/notes.txt").write_text("no recording")
    Path("in/link.mp4").symlink_to("a.mp4")
    recordings.capsule(Path("in/elsewhere/capsule.dcm"), 3)
    for number, name in enumerate("xy", 1):
        uids = {"StudyInstanceUID": "1.2", "SOPInstanceUID": f"1.2.{number}"}
        recordings.edited(clip, Path("in/study", name), InstanceNumber=number, **uids)
    Path("in/study/y").write_bytes(Path("in/study/y").read_bytes()[:-500])

    found = rows("in", "in/a.mp4", "gone.mp4")

    failed = {path for path, row in found.items() if row["error"] and not row["verdict"]}
    assert failed == {"gone.mp4", "in/cut.dcm", "in/empty.mp4", "in/junk.dcm", "in/study/y"}
    scored = {
        path: (row["files"], bool(row["gaps"])) for path, row in found.items() if row["verdict"]
    }
    alone = ["in/a.mp4", "in/b.dcm", "in/no suffix", "in/elsewhere/capsule.dcm"]
    assert scored == dict.fromkeys(alone, ("1", False)) | {"in/study": ("2", True)}
    assert found["in/elsewhere/capsule.dcm"]["procedure"] == "capsule"
    assert found["in/b.dcm"]["reasons"] == " ".join(clearlumen.analyze(clip).reasons)


def test_an_unreadable_file_in_a_studys_own_folder_is_its_gap(clip):
    Path("study").mkdir()
    shutil.copy(clip, "study/1.dcm")
    Path("study/2.dcm").write_text("junk")
    found = rows("study")
    assert found["study/2.dcm"]["error"] and "cannot be read" in found["study/1.dcm"]["gaps"]
    named = rows("study/1.dcm", "study/2.dcm", "study/gone.dcm")["study/1.dcm"]
    assert named["verdict"] and not named["gaps"]


def test_a_stopped_run_resumes_and_new_landmarks_analyse_nothing(forbid_networks):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        model = clearlumen.load_model()
        score_into_table([Path("in")], Path("t.csv"), model, None, None, None, interrupt)
    first = written()
    forbid_networks()
    assert rows("in") == first != {}
    Path("marks.csv").write_text("Video;Cecum (s)\nA;0,4\nother.mp4;1\n")
    assert rows("in", "--landmarks", "marks.csv")["in/a.mp4"]["right_start_s"] == "0.4"
    assert "past the recording's end" in rows("in", "--landmarks", "9")["in/a.mp4"]["error"]


def test_a_changed_file_or_a_damaged_analysis_is_analysed_again():
    first = rows("in")
    [kept] = Path("t.csv.work").iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    assert rows("in") == first
    Path("in/a.mp4").write_text("no longer a video")
    assert rows("in")["in/a.mp4"]["error"]


def test_results_inside_the_folder_are_no_recordings_and_are_made_once(forbid_networks):
    recordings.capsule(Path("in/capsule.dcm"), 3)
    first = rows("in", "--out", "in/results")
    for path in ("in/a.mp4", "in/capsule.dcm"):
        made = {file.name for file in Path(first[path]["out"]).iterdir()}
        assert made >= {"report.dcm", "frames.csv", "timeline.png"}
    forbid_networks()
    assert rows("in", "--out", "in/results") == first


def test_a_name_stays_text():
    Path("=1+1.mp4").touch()
    assert list(rows("=1+1.mp4")) == ["'=1+1.mp4"]
    for _ in range(2):
        assert run("=1+1.mp4", table="t.xlsx").exit_code == 0
    cell = openpyxl.load_workbook("t.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1.mp4", "s")


@pytest.mark.parametrize(
    ("sheet", "arguments", "table", "cause"),
    [
        ("file,anna\na.mp4,2\n", [], "s.csv", "would be lost"),
        ("", [], "t.xls", ".csv or .xlsx"),
        ("file,anna\na.mp4,2\n", ["--landmarks", "s.csv"], "t.csv", "expected a column"),
        ("file,cecum\nb.mp4,2\n", ["--landmarks", "s.csv"], "t.csv", "names none"),
        ("file,cecum\na.mp4,soon\n", ["--landmarks", "s.csv"], "t.csv", "row 2"),
        ("file,cecum\na.mp4,1\na,0\n", ["--landmarks", "s.csv"], "t.csv", "other landmarks"),
    ],
)
def test_a_slip_is_refused_before_any_work(forbid_networks, sheet, arguments, table, cause):
    forbid_networks()
    Path("s.csv").write_text(sheet)
    result = run("in", *arguments, table=table)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1 and cause in line
    assert Path("s.csv").read_text() == sheet and not Path("t.csv").exists()
