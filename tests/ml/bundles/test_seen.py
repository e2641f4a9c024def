import numpy as np
import pytest
from PIL import Image

from ml.bundles.bundle import load_bundle
from ml.bundles.seen import SEEN, seen_by
from ml.datasets.ratings import Rated
from ml.datasets.reading import read_frames
from ml.errors import BundleError, LabelError
from ml.synthetic.bowel import draw_colon
from ml.training.amendment import Amendment, write_amended
from ml.training.fast import recipe
from ml.training.job import Trained
from ml.training.run import Request, train_bundle

KEYS = [f"p{n:016x}-s{n:016x}" for n in range(4)]


def frames(folder, **keys):
    rows = ["file,patient,bbps,split,study_key"]
    for split, key in keys.items():
        picture = draw_colon(np.random.default_rng(len(split)), 64, 3).pixels
        Image.fromarray(picture).save(folder / f"{split}.png")
        rows.append(f"{split}.png,{split},3,{split},{key}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return read_frames(folder / "labels.csv")


def test_keys_pass_from_a_refit_through_training_but_for_the_test_split(tmp_path, monkeypatch):
    assert seen_by(load_bundle()) == set()
    rated = [Rated(tmp_path, "capsule", "patient", "signed", study_key=KEYS[0])]
    amendment = Amendment("forest", {}, "Forest", "", [["heading"]], rated)
    refitted = write_amended(load_bundle(), amendment, tmp_path)

    monkeypatch.setattr(recipe, "train", lambda job: Trained({}))  # the networks are carried over
    places = (tmp_path / "ours", tmp_path / "work", "ours", "fast", refitted, "cpu")
    labelled = frames(tmp_path, train=KEYS[1], validation=KEYS[2], test=KEYS[3])
    ours = train_bundle(labelled, Request(*places, 1, 2, 0, None, False, {}))
    assert seen_by(ours) == set(KEYS[:3])

    (ours.folder / SEEN).write_text(KEYS[0])
    with pytest.raises(BundleError, match="does not match"):
        seen_by(ours)


def test_a_real_identifier_cannot_pass_for_a_key(tmp_path):
    with pytest.raises(LabelError, match="export-labels"):
        frames(tmp_path, train="1.2.840.113619.2.55")
