import numpy as np
import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from tests.webapp.made import capsule_result, colonoscopy_result
from webapp.playback.timeline import draw_timeline


def places(boxes):
    return [(box.start, box.size) for box in boxes]


def test_segments_and_the_insertion_lie_where_their_times_say():
    timeline = draw_timeline(*colonoscopy_result((1, 2, 3)))
    assert places(timeline.unscored) == [(0, 25)]
    assert places(timeline.segments) == [(25, 25), (50, 25), (75, 25)]
    assert [box.label for box in timeline.segments] == ["Right 1", "Transverse 2", "Left 3"]
    assert timeline.line.startswith("M0.5,87.5 ")  # the middle of the lowest band
    assert timeline.line.endswith("399.5,12.5h0")


def test_capsule_bands_clips_and_stretches():
    minute = np.arange(2400) // 60
    visibility = np.where((minute >= 10) & (minute < 20), 0.3, 0.95)
    timeline = draw_timeline(*capsule_result(visibility, usable=minute < 36))
    assert places(timeline.bands) == [(50, 50), (25, 25), (10, 15), (0, 10)]
    assert [box.score for box in timeline.clips] == [3, 0, 3, 3]
    assert places(timeline.unusable) == [(90, 10)]
    assert places(timeline.stuck) == [pytest.approx((25, 25), abs=1)]


def test_100000_noisy_frames_stay_small():
    random = np.random.default_rng(0)
    track, findings = capsule_result(random.random(100_000), random.random(100_000) < 0.5, 0.25)
    context = {"timeline": draw_timeline(track, findings), "findings": findings}
    assert len(render_to_string("playback/player.html", context)) < 60_000


def test_one_dirty_frame_among_100000_still_shows():
    visibility = np.ones(100_000)
    visibility[50_100] = 0.1
    assert "200.5,90 " in draw_timeline(*capsule_result(visibility)).spread


@given(
    st.lists(st.tuples(st.floats(0, 1), st.booleans()), min_size=1, max_size=30),
    st.sampled_from([0.0, 0.03, 1.0, 700.0]),
)
def test_any_track_stays_inside_the_plot(frames, step_s):
    visibility, usable = map(np.array, zip(*frames, strict=True))
    timeline = draw_timeline(*capsule_result(visibility, usable, step_s))
    assert "nan" not in timeline.line + timeline.spread
    assert 1 <= len(timeline.ticks) <= 9
    for box in timeline.clips + timeline.unusable + timeline.stuck:
        assert 0 <= box.start <= box.start + box.size <= 100.01
