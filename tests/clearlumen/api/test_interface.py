import csv
import json
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from PIL import Image

import clearlumen
from ml.synthetic.bowel import draw_colon
from tests.webapp import recordings
from webapp.cli import main

PAGE = Path(__file__).parents[3] / "docs/reference/python.md"
PICTURE = draw_colon(np.random.default_rng(0), 200, 1).pixels


def test_the_examples_of_the_reference_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    recordings.colonoscopy(Path("first.dcm"), 20).with_suffix(".mp4").rename("videos/first.mp4")
    Image.fromarray(PICTURE).save("frame.png")
    blocks = re.findall(r"(?s)```(\w+)\n(.*?)```", PAGE.read_text())
    code = {kind: "".join(text for each, text in blocks if each == kind) for kind, _ in blocks}
    Path("landmarks.csv").write_text(code["csv"])

    exec(code["python"], names := {})
    for line in code["sh"].splitlines():
        assert CliRunner().invoke(main, shlex.split(line)[1:]).exit_code == 0

    placed = names["placed"]
    assert [each.start_s for each in placed.segments.values()] == [1, 7, 13]
    row = dict(zip(*openpyxl.load_workbook("scores.xlsx").active.values, strict=True))
    assert (row["verdict"], row["total"], row["left_start_s"]) == (placed.verdict, placed.total, 13)
    curve = list(csv.DictReader(Path("first/frames.csv").read_text("utf-8-sig").splitlines()))
    assert len(curve) == placed.frames_analysed == 100
    assert [curve[n]["segment"] for n in (4, 5, 35, 99)] == ["", "right", "transverse", "left"]
    assert Image.open("first/timeline.png").width > 500
    assert names["hidden"].shape == (200, 200)


@pytest.mark.parametrize("description", ["Colonoscopy", "Sigmoidoscopy"])
def test_rescoring_equals_analysing_and_runs_no_network(
    clip, tmp_path, forbid_networks, description
):
    path = recordings.edited(clip, tmp_path / "a.dcm", StudyDescription=description)
    plain, placed = (clearlumen.analyze(path, landmarks=each) for each in (None, "0,0.6,1.2"))
    forbid_networks()
    assert plain.rescore(np.array([0, 0.6, 1.2])) == placed != plain
    assert pickle.loads(pickle.dumps(placed)).rescore(None) == plain
    assert plain.verdict in plain._repr_html_() and "<svg" in plain._repr_html_()


def test_another_examination_is_a_result_without_frames(clip, tmp_path):
    path = recordings.edited(clip, tmp_path / "a.dcm", StudyDescription="Cystoscopy")
    result = clearlumen.analyze(str(path))
    assert result.skip_reason and result.frames() == {} and result.rescore(1) == result
    assert "indeterminate" in result._repr_html_()


@pytest.mark.parametrize(
    "options", [{"procedure": "gastroscopy"}, {"landmarks": [1, 2]}, {"landmarks": float("nan")}]
)
def test_a_wrong_argument_is_named(clip, options):
    with pytest.raises(clearlumen.InputError, match=f"(?i){next(iter(options))}"):
        clearlumen.analyze(clip, **options)


def test_an_image_scores_the_same_in_every_form(tmp_path):
    Image.fromarray(PICTURE).save(path := tmp_path / "a.png")
    forms = [path, str(path), PICTURE, Image.fromarray(PICTURE).convert("RGBA")]
    scores = clearlumen.score_frames(forms) + [clearlumen.score_frames(f)[0] for f in forms]
    for each in scores:
        assert each.bbps_probabilities == pytest.approx(scores[0].bbps_probabilities, abs=1e-4)
    assert clearlumen.score_frames(PICTURE[None], "capsule")[0].bbps is None
    with pytest.raises(clearlumen.InputError, match="uint8"):
        clearlumen.score_frames([PICTURE / 255])


def test_importing_is_light_and_analysing_needs_no_django(clip):
    script = (
        "import json, sys, clearlumen; imported = list(sys.modules)\n"
        "clearlumen.analyze(sys.argv[1]); print(json.dumps([imported, list(sys.modules)]))"
    )
    imported, used = json.loads(subprocess.check_output([sys.executable, "-c", script, clip]))
    assert not {"numpy", "av", "pydicom", "pydantic", "onnxruntime"} & set(imported)
    assert not {"django", "torch", "highdicom", "webapp"} & set(used)
