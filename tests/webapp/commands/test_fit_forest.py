import json
from itertools import islice

import av
import pytest
from click.testing import CliRunner

from ml.bundles.bundle import load_bundle
from ml.synthetic.studies import capsule_frames
from webapp.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def ratings(tmp_path):
    """Five copies of one synthetic clip, so a forest can learn only a rater's usual score."""
    with av.open(tmp_path / "0.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=1, width=336, height=336)
        for image in islice(capsule_frames(100), 7):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        video.mux(stream.encode())
    for n in range(1, 5):
        (tmp_path / f"{n}.mp4").write_bytes((tmp_path / "0.mp4").read_bytes())
    rows = [f"{n}.mp4,{0 if n else 3},{3 if n else ''}" for n in range(5)]
    (tmp_path / "ratings.csv").write_text("\n".join(["file,Anna,Ben", *rows, ""]))
    return tmp_path / "ratings.csv"


def test_analyze_follows_the_forest_of_the_chosen_rater(ratings, tmp_path):
    out = tmp_path / "forest"

    fitted = run("fit-forest", ratings, "--out", out, "--rater", "Anna")

    assert fitted.exit_code == 0, fitted.output
    _, heading, *rows = fitted.stdout.splitlines()
    assert heading.split() == ["method", "anna", "ben", "raters'", "mean", "consensus"]
    assert rows[5].split()[:4] == ["random", "forest", "0.000", "-"]
    assert "fitted to the scores of anna" in (out / "MODEL_CARD.md").read_text("utf-8")
    assert load_bundle(out).manifest.sha256 == load_bundle().manifest.sha256
    analysed = run("analyze", tmp_path / "0.mp4", "--json", "--procedure=capsule", "--bundle", out)
    findings = json.loads(analysed.stdout)
    assert (findings["method"], findings["score"]) == ("forest", 0)
    assert findings["bundle"]["version"].endswith("+forest")
    assert "already holds a bundle" in run("fit-forest", ratings, "--out", out).stderr


def test_a_damaged_recording_is_named_and_no_bundle_is_written(ratings, tmp_path):
    (tmp_path / "0.mp4").write_text("not a video")

    result = run("fit-forest", ratings, "--out", tmp_path / "forest", "--rater", "anna")

    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert "0.mp4" in line
    assert not (tmp_path / "forest/manifest.json").exists()
