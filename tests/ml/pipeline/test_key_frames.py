import pytest

from ml.findings import Procedure
from ml.pipeline.key_frames import choose_frames
from ml.scoring.tracks import counted_places, score_track
from tests.ml.tracks import colonoscopy


def test_key_frames_are_distinct_places_of_the_withdrawal(model):
    track = colonoscopy((0, 60), ("cecum", 16), (3, 184), ("outside", 6))
    findings = score_track(track, Procedure.COLONOSCOPY, model.bundle, (60, 120, 180))
    chosen = choose_frames(track, findings)
    assert sorted(chosen.values()) == sorted(["right", "transverse", "left"] * 2)
    assert track.time_s[list(chosen)].min() >= 60, "the dirty insertion is no evidence"
    places = counted_places(track, findings)[list(chosen)].tolist()
    assert len(set(places) - {-1}) == 6


def test_without_segments_the_dirtiest_place_is_shown(model):
    track = colonoscopy((3, 60), (0, 60))
    chosen = choose_frames(track, score_track(track, Procedure.COLONOSCOPY, model.bundle))
    assert list(chosen.values()) == [None] * 6
    assert track.visibility[list(chosen)].min() == pytest.approx(track.visibility.min())
