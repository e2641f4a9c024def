import cv2
import numpy as np
import pytest

from ml.findings import Procedure
from ml.pipeline.key_frames import shortlists
from ml.pipeline.lookalikes import SeenViews
from ml.scoring.tracks import counted_places, score_track
from tests.ml.tracks import capsule, colonoscopy


def test_key_frames_are_the_cecum_and_distinct_places_of_the_withdrawal(model):
    track = colonoscopy((0, 60), ("blur", 1), ("cecum", 15), (3, 184), ("outside", 6))
    findings = score_track(track, Procedure.COLONOSCOPY, model.bundle, (60, 120, 180))
    cecum, *segments = shortlists(track, findings)
    assert cecum.is_cecum and track.time_s[cecum.rows[0]] == 61, "its first usable frame"
    assert [(each.segment, each.count) for each in segments] == [
        ("right", 2),
        ("transverse", 2),
        ("left", 2),
    ]
    rows = [row for each in segments for row in each.rows]
    assert track.time_s[rows].min() >= 60, "the dirty insertion is no evidence"
    first = [row for each in segments for row in each.rows[:2]]
    assert len(set(counted_places(track, findings)[first].tolist()) - {-1}) == 6


def test_without_segments_the_dirtiest_place_is_shown_and_no_cecum(model):
    track = colonoscopy((3, 60), (0, 60))
    [whole] = shortlists(track, score_track(track, Procedure.COLONOSCOPY, model.bundle))
    assert (whole.segment, whole.count, whole.is_cecum) == (None, 6, False)
    assert track.visibility[whole.rows[0]] == pytest.approx(track.visibility.min())


def test_the_start_of_a_capsules_colon_is_its_cecum(model):
    track = capsule((0.9, 60))
    cecum, _ = shortlists(track, score_track(track, Procedure.CAPSULE, model.bundle, (20,)))
    assert cecum.is_cecum and track.time_s[cecum.rows[0]] == 20


def texture(seed):
    noise = np.random.default_rng(seed).integers(60, 220, (24, 24, 3), np.uint8)
    return cv2.resize(noise, (256, 256), interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize("seed", range(4))
def test_a_view_is_known_again_after_it_has_drifted(seed):
    random, seen = np.random.default_rng(seed), SeenViews()
    moved = cv2.getRotationMatrix2D((128, 128), random.uniform(-15, 15), random.uniform(1, 1.2))
    moved[:, 2] += random.uniform(-20, 20, 2)
    flat = np.full((256, 256, 3), (190, 160, 40), np.uint8)
    views = texture(seed), cv2.warpAffine(texture(seed), moved, (256, 256)), texture(9), flat, flat
    assert list(map(seen.add_if_new, views)) == [True, False, True, True, False]
