from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ml.bundles.manifest import CapsuleRules
from ml.datasets.ratings import Rated
from ml.errors import LabelError
from ml.findings import Procedure
from ml.scoring.capsule.forest import forest_score
from ml.track import Track
from ml.training import forest


def rated(patient, clip=None, **scores):
    by_rater = {name: {"score": score} for name, score in scores.items()}
    path = Path(f"{patient}.mp4")
    return Rated(path, Procedure.CAPSULE, str(patient), "made", clip=clip, scores=by_rater)


@pytest.mark.parametrize("classes", [(0, 1, 2, 3), (1, 3)])
def test_the_stored_forest_agrees_with_scikit_learn_exactly(classes):
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(4), 52)
    fitted = forest.classifiers()[forest.FOREST].fit(shares, random.choice(classes, 52))
    written = CapsuleRules(forest=forest.as_trees(fitted)).model_dump_json()
    trees = CapsuleRules.model_validate_json(written).forest
    on_a_threshold = random.dirichlet(np.ones(4), len(trees))
    for row, tree in zip(on_a_threshold, trees, strict=True):
        row[tree.feature[0]] = tree.threshold[0]
    cases = np.concatenate([shares, on_a_threshold, random.dirichlet(np.ones(4), 500)])

    assert [forest_score(trees, tuple(row)) for row in cases] == fitted.predict(cases).tolist()
    assert len(trees) == 100 and max(len(tree.left) for tree in trees) == 7


def test_a_patient_is_never_scored_by_a_fit_that_saw_their_other_clips(monkeypatch):
    """Each patient's three clips are alike, and the nearest other patient has another score."""
    neighbours = {"neighbours": forest.classifiers()["3 nearest neighbours"]}
    monkeypatch.setattr(forest, "classifiers", lambda: neighbours)
    clips = [
        forest.RatedClip(rated(n, clip, anna=3 * (n % 2)), np.repeat([0.1, 1], [n, 6 - n]))
        for n in range(6)
        for clip in (1, 2, 3)
    ]
    assert forest.compare(clips, "anna")["neighbours"] == pytest.approx(-1)


def test_a_fold_with_one_class_and_a_rater_with_few_clips_do_not_stop_the_comparison():
    clips = [forest.RatedClip(rated(n, anna=3), np.array([0.95])) for n in range(4)]
    clips.append(forest.RatedClip(rated(4, anna=0, bo=0), np.array([0.1])))

    kappas = forest.compare(clips, "anna")

    assert (kappas[forest.FOREST], kappas[forest.THRESHOLDS]) == (0, 1)
    assert set(forest.compare(clips, "bo").values()) == {None}


def test_the_consensus_is_the_rounded_mean():
    assert forest.score_by(rated(0, a=0, b=3, c=3), None) == 2


def test_a_clip_is_its_ten_minutes_of_usable_frames(caplog):
    columns = dict.fromkeys(Track.__annotations__, np.zeros(6))
    columns["time_s"] = np.array([0, 599, 600, 700, 800, 1300])
    columns["visibility"] = np.arange(6)
    columns["usable"] = np.array([1, 1, 1, 0, 1, 0], bool)

    def read(*numbers):
        ratings = [rated(0, number, anna=1) for number in numbers]
        clips = forest.read_clips(ratings, lambda path: Track(**columns))
        return [clip.visibility.tolist() for clip in clips]

    assert read(2, 3, None) == [[2, 4], [0, 1, 2, 4]]
    assert "left out" in caplog.text
    with pytest.raises(LabelError, match="ends with clip 3"):
        read(4)


@pytest.mark.parametrize(
    ("ratings", "rater", "message"),
    [
        ([rated(n, anna=n) for n in range(4)], None, "5 patients, not 4"),
        ([rated(n, anna=2 + n % 2) for n in range(6)], None, "same verdict"),
        ([rated(n, anna=n % 4) for n in range(6)], "bo", "the raters are: anna"),
        ([replace(rated(0, anna=1), path=Path("a.png"))], None, "a.png is not a capsule video"),
    ],
)
def test_ratings_that_cannot_make_a_sound_forest_are_refused(ratings, rater, message):
    with pytest.raises(LabelError, match=message):
        forest.check_ratings(ratings, rater)
