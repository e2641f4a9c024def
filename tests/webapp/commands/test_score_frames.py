import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ml.synthetic.bowel import draw_colon
from webapp.cli import main


def run(procedure, *arguments):
    command = ["score-frames", "--procedure", procedure, "--json", *map(str, arguments)]
    return CliRunner().invoke(main, command)


def save(path, pixels):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def test_one_line_and_one_mask_for_each_image(tmp_path):
    dirty, clean = (draw_colon(np.random.default_rng(1), 300, score) for score in (0, 3))
    margin = ((0, 0), (100, 0), (0, 0))
    images = [
        save(tmp_path / "dirty.png", np.pad(dirty.pixels, margin)),
        save(tmp_path / "black.png", np.zeros((60, 80), np.uint8)),
        save(tmp_path / "clean.jpg", clean.pixels),
    ]
    result = run("colonoscopy", "--masks", tmp_path / "masks", *images)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["path"] for line in lines] == list(map(str, images))
    assert [line["usable"] for line in lines] == [True, False, True]
    assert (lines[0]["bbps"], lines[2]["bbps"]) == (0, 3)
    assert all(sum(line["bbps_probabilities"]) == pytest.approx(1, abs=1e-5) for line in lines)
    assert lines[0]["visibility"] == pytest.approx(1 - dirty.content.mean(), abs=0.08)

    mask = np.asarray(Image.open(tmp_path / "masks" / "dirty.png"))
    assert mask.shape == (300, 400)
    assert not mask[:, :100].any()
    assert (mask[:, 100:] == 255 * (dirty.content > 0.5)).mean() > 0.85


def test_a_capsule_frame_has_no_bbps(tmp_path):
    image = save(tmp_path / "a.png", draw_colon(np.random.default_rng(1), 200, 3).pixels)
    assert json.loads(run("capsule", image).stdout).keys() == {
        "path",
        "usable",
        "visibility",
        "bowel",
    }


def test_an_unreadable_image_is_named(tmp_path):
    (path := tmp_path / "notes.png").write_text("no picture")
    result = run("capsule", path)
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1
    assert "notes.png" in result.stderr


def test_masks_overwrite_neither_an_image_nor_each_other(tmp_path):
    images = [save(tmp_path / name / "a.png", np.zeros((40, 40), np.uint8)) for name in "xy"]
    assert "would share" in run("capsule", "--masks", tmp_path, *images).stderr
    assert "would overwrite" in run("capsule", "--masks", tmp_path / "x", images[0]).stderr
