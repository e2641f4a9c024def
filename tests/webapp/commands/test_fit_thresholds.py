import numpy as np
from click.testing import CliRunner

from ml.bundles.bundle import load_bundle
from ml.synthetic.bowel import draw_colon
from tests.ml.videos import encode
from webapp.cli import main


def fit(folder, patients):
    """A third of the right colon's views are dirty, and these raters let that pass."""
    random = np.random.default_rng(2)
    frames = [draw_colon(random, 128, score).pixels for score in [0, 3, 3] * 2 + [0] * 6 + [3] * 6]
    video = encode(folder / "video.mp4", frames, fps=1).read_bytes()
    rows = ["file;Right;Transverse;Left;landmarks"]
    for patient in range(patients):
        (folder / f"{patient}.mp4").write_bytes(video)
        rows.append(f"{patient}.mp4;2;0;3;0,6,12")
    (folder / "ratings.csv").write_text("\n".join(rows))
    arguments = ["fit-thresholds", str(folder / "ratings.csv"), "--out", str(folder / "ours")]
    return CliRunner().invoke(main, arguments)


def test_the_limits_move_to_where_the_raters_draw_the_line(tmp_path):
    result = fit(tmp_path, patients=10)
    assert result.exit_code == 0, result.output
    former, refitted = (line for line in result.stdout.splitlines() if " of 20" in line)
    assert former.endswith("10 of 20")
    assert refitted.endswith(" 0 of 20")
    ours = load_bundle(tmp_path / "ours")
    assert 1 / 3 < ours.manifest.colonoscopy.zero_share <= 2 / 5  # two clean views may look alike
    assert "## Segment rule" in (ours.folder / "MODEL_CARD.md").read_text()


def test_too_few_ratings_change_nothing(tmp_path):
    assert "there are 2 and 4" in fit(tmp_path, patients=2).stderr
    assert not (tmp_path / "ours" / "manifest.json").exists()
