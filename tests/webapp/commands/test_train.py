import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ml.bundles.bundle import load_bundle
from ml.synthetic.bowel import draw_colon
from webapp.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def nerthus(tmp_path):
    """Synthetic pictures in the layout of the Nerthus download."""
    random = np.random.default_rng(0)
    for video in range(12):
        score = video % 4
        folder = tmp_path / "nerthus-dataset-frames" / str(score)
        folder.mkdir(parents=True, exist_ok=True)
        for frame in range(2):
            name = f"bowel_{video + 1}_score_{score}-0_{frame:08}.jpg"
            Image.fromarray(draw_colon(random, 128, score).pixels).save(folder / name)
    return tmp_path / "nerthus-dataset-frames"


def test_one_line_turns_a_public_set_into_a_working_bundle(tmp_path, nerthus):
    out = tmp_path / "ours"
    result = run("train", nerthus, "--out", out, "--steps", 3, "--batch-size", 4)
    assert result.exit_code == 0, result.output
    ours, shipped = load_bundle(out), load_bundle()

    def weights(bundle, procedure):
        return bundle.manifest.sha256[bundle.network(procedure).weights]

    assert weights(ours, "colonoscopy") != weights(shipped, "colonoscopy")
    assert weights(ours, "capsule") == weights(shipped, "capsule")
    assert ours.manifest.colonoscopy == shipped.manifest.colonoscopy
    assert "Nerthus" in (out / "MODEL_CARD.md").read_text()
    assert str(tmp_path).encode() not in (out / "fast.onnx").read_bytes()

    images = [next((nerthus / score).iterdir()) for score in "03"]
    lines = run("score-frames", "--procedure", "colonoscopy", "--json", "--bundle", out, *images)
    assert [json.loads(line)["bbps"] for line in lines.stdout.splitlines()] == [0, 3]
    assert "already holds a bundle" in run("train", nerthus, "--out", out).stderr


def test_no_output_is_left_untrained(tmp_path, nerthus):
    result = run("train", nerthus, "--out", tmp_path / "ours", "--from", "imagenet")
    assert result.exit_code == 1
    assert "lack labels of both kinds for: content, region" in result.stderr


def test_a_bad_row_stops_it_before_anything_is_written(tmp_path, nerthus):
    picture = next(nerthus.rglob("*.jpg"))
    (sheet := tmp_path / "labels.csv").write_text(f"file,bbps\n{picture},7\n")
    result = run("train", sheet, "--out", tmp_path / "ours")
    assert result.exit_code == 1
    assert "row 2" in result.stderr
    assert not list(tmp_path.glob("ours*"))
