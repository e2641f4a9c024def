import csv
import json
import subprocess
import sys

import av
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ml.bundles.bundle import load_bundle
from ml.evaluation import observations
from ml.evaluation.results import Evaluation
from ml.findings import Procedure
from ml.pipeline.stills import score_stills
from ml.runtime.model import Model, load_model
from ml.synthetic.bowel import draw_colon
from ml.synthetic.studies import capsule_frames
from webapp.commands.training.evaluate import command


def evaluate(tmp_path, *arguments):
    result = CliRunner().invoke(command, [*map(str, arguments), "--out", str(tmp_path / "out")])
    assert result.exit_code == 0, result.output
    found = Evaluation.model_validate_json((tmp_path / "out/evaluation.json").read_bytes())
    return {section.topic: section for section in found.sections}


def test_a_bundle_agrees_with_labels_copied_from_its_own_output(tmp_path):
    paths = [tmp_path / f"{score}.png" for score in range(4)]
    for score, path in enumerate(paths):
        Image.fromarray(draw_colon(np.random.default_rng(0), 200, score).pixels).save(path)
    rows = ["file,patient,split,bbps,mask"]
    for still in score_stills(paths, load_model(load_bundle()), Procedure.COLONOSCOPY):
        name, split = still.path.name, "train" if still.path == paths[-1] else "test"
        Image.fromarray(still.mask() & still.field()).save(tmp_path / f"mask{name}")
        rows.append(f"{name},{name},{split},{still.bbps},mask{name}")
    (tmp_path / "frames.csv").write_text("\n".join(rows))

    found = evaluate(tmp_path, tmp_path, "--split", "test")

    same = found["bbps"].overall.measures["same_score"]
    assert (same.count, same.n) == (3, 3)
    assert found["outlines"].overall.measures["iou"].value == 1
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert load_bundle().identity.digest in page
    assert "data:image/svg+xml" in page and "http://" not in page and "https://" not in page


@pytest.mark.parametrize("columns", ["bbps,mask", "bbps_anna,remark"])
def test_only_a_changed_image_is_scored_again(tmp_path, monkeypatch, columns):
    def draw(name, score):
        Image.fromarray(draw_colon(np.random.default_rng(0), 200, score).pixels).save(
            tmp_path / name
        )

    def counting(paths, *given):
        scored.extend(path.name for path in paths)
        return score_stills(paths, *given)

    def scored_by_a_run():
        scored.clear()
        return evaluate(tmp_path, sheet), scored

    scored, sheet = [], tmp_path / "sheet.csv"
    monkeypatch.setattr(observations, "score_stills", counting)
    draw("clean.png", 3)
    draw("dirty.png", 0)
    Image.new("1", (200, 200), 1).save(tmp_path / "mask.png")
    sheet.write_text(f"file,{columns}\nclean.png,3,\ndirty.png,0,mask.png\n")
    first, names = scored_by_a_run()
    assert names == ["clean.png", "dirty.png"]

    sheet.write_text(sheet.read_text().replace(",3,", ",1,"))
    relabelled, names = scored_by_a_run()
    assert relabelled != first and not names
    (tmp_path / "out/analyses/images.json").write_text("cut sho")
    assert scored_by_a_run() == (relabelled, ["clean.png", "dirty.png"])

    draw("clean.png", 1)
    assert scored_by_a_run()[1] == ["clean.png"]
    Image.new("1", (200, 200), 0).save(tmp_path / "mask.png")
    assert scored_by_a_run()[1] == ["dirty.png"] * ("mask" in columns)


def test_a_damaged_recording_is_counted_and_the_rest_are_scored(tmp_path, monkeypatch):
    with av.open(tmp_path / "good.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=2, width=336, height=336)
        for image in capsule_frames(12):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        video.mux(stream.encode())
    (tmp_path / "bad.mp4").write_text("not a video")
    sheet = tmp_path / "raters.csv"
    sheet.write_text("file,clip,Anna,Ben\ngood.mp4,1,3,2\ngood.mp4,2,3,3\nbad.mp4,1,0,1\n")

    found = evaluate(tmp_path, sheet, "--reference", "Anna")

    beyond, damaged = found["clips-adequacy-bundle"].cases
    assert beyond == "good.mp4, clip 2: The recording ends with clip 1."
    assert damaged.startswith("bad.mp4, clip 1: Not analysed")
    assert found["clips-score-bundle"].overall.measures["mae"].n == 1

    # Ben's cell now calls the clean clip dirty. That is the worst disagreement.
    monkeypatch.setattr(Model, "run", lambda *_: pytest.fail("a network ran"))
    sheet.write_text(sheet.read_text().replace("1,3,2", "1,3,0"))
    result = CliRunner().invoke(command, [str(sheet), "--out", str(out := tmp_path / "out")])
    assert "  Accuracy: " in result.stdout and "  Sensitivity: " in result.stdout
    worst, *others = csv.DictReader((out / "cases.csv").read_text().splitlines())
    assert (worst["case"], worst["anna score"], worst["ben score"]) == (
        "good.mp4, clip 1",
        "3",
        "0",
    )
    assert worst["disagreement"] == "Inadequate, yet called adequate"
    assert [each["disagreement"] for each in others] == ["No verdict"] * 2
    assert "clips-adequacy-bundle" in (out / "measures.csv").read_text()
    assert (out / "figures/capsule-expert-clips-adequacy-bundle-confusion.svg").stat().st_size


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("file,bbps\na.png,9\n", [], "row 2: bbps is '9'"),
        ("file,bbps_anna\na.png,2\n", ["--reference", "Ben"], "the raters are: anna"),
        ("file,bbps_anna\na.png,2\n", ["--split", "test"], "needs a split in every row"),
        ("file,patient,bbps\na.png,1,2\n", ["--split", "test"], "nothing is in the test split"),
    ],
)
def test_bad_input_gives_one_line_and_no_report(tmp_path, text, options, message):
    Image.new("RGB", (64, 64)).save(tmp_path / "a.png")
    (tmp_path / "sheet.csv").write_text(text)
    arguments = [str(tmp_path / "sheet.csv"), "--out", str(tmp_path), *options]
    result = CliRunner().invoke(command, arguments)
    [line] = result.stderr.splitlines()
    assert result.exit_code == 1 and message in line
    assert not (tmp_path / "report.html").exists()


def test_a_missing_extra_gives_a_hint():
    script = (
        "import sys; sys.modules['tqdm'] = sys.modules['sklearn'] = None\n"
        "from webapp.commands.training.evaluate import command; command(['x', '--out', 'y'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert "clearlumen[evaluate]" in line


def test_evaluation_needs_no_torch():
    script = (
        "import json, sys, ml.evaluation.sources, ml.evaluation.report, ml.evaluation.model_card\n"
        "print(json.dumps(list(sys.modules)))"
    )
    assert "torch" not in json.loads(subprocess.check_output([sys.executable, "-c", script]))
