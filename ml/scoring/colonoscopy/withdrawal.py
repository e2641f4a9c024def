"""Find the part of a recording that shows the colon, and whether it was followed to its end."""

import numpy as np
from numpy.typing import NDArray

from ml.anatomy import LOWER_GI, OUTSIDE, UPPER_GI, Region
from ml.findings import Stretch
from ml.scoring.colonoscopy.inspection import Inspection
from ml.scoring.windows import moving_average, runs
from ml.track import STILL, Track

SITE_WINDOW_S = 10.0
SHORTEST_COLONOSCOPY_S = 20.0  # beside a gastroscopy; less may be one misread place
LEAST_INSPECTION_S = 120.0  # the shortest withdrawal in CAS-Colon takes 153 s
LEAST_WITHOUT_AN_END_S = 240.0
LEAST_OF_A_SIGMOIDOSCOPY_S = 60.0
LEAST_PLACES = 12  # a long look at one place is no withdrawal
END_SEEN_S = 2.0
SURELY_RECTUM = 0.7
LAST_SHARE = 0.2  # of the withdrawal, in which the rectum lies
RECTUM = list(Region).index(Region.RECTUM)


def is_gastroscopy(track: Track) -> bool:
    """Mostly upper GI, and no colonoscopy shares the recording."""
    sites = track.site[track.usable]
    if not len(sites) or (sites[:, UPPER_GI] > sites[:, LOWER_GI]).mean() <= 0.5:
        return False
    seen_s = track.span_s * track.usable
    stays_s = (seen_s[first : last + 1].sum() for first, last in runs(_around_colon(track)))
    return max(stays_s, default=0) < SHORTEST_COLONOSCOPY_S


def find_colon(track: Track, inspection: Inspection) -> Stretch | None:
    """Only the ends are trimmed: a doubtful stretch in between may be stool, and is scored."""
    rows = np.flatnonzero(_around_colon(track) & (_colon(track) > 0.5) & ~inspection.marked)
    if not len(rows):
        return None
    end_s = track.time_s[rows[-1]] + track.span_s[rows[-1]]
    return Stretch(start_s=track.time_s[rows[0]], end_s=end_s)


def may_be_cut_off(track: Track, inspection: Inspection, start_s: float, end_s: float) -> bool:
    withdrawal = track.between(start_s, end_s)
    inspection_s = inspection.live_s[withdrawal].sum()
    places = np.unique(inspection.place[withdrawal & inspection.counted])
    if inspection_s < LEAST_INSPECTION_S or len(places) < LEAST_PLACES:
        return True
    progress_s = (inspection.progress_s * withdrawal).cumsum()
    near_the_end = withdrawal & (progress_s > (1 - LAST_SHARE) * progress_s[-1])
    rectum = near_the_end & inspection.counted & (track.region[:, RECTUM] > SURELY_RECTUM)
    # A lost signal looks like nothing in the body, but it stands still.
    outside = (track.time_s >= end_s) & (track.site[:, OUTSIDE] > 0.5)
    end_seen = track.span_s[rectum].sum() >= END_SEEN_S / 2 or _keeps_moving(track, outside)
    return bool(inspection_s < LEAST_WITHOUT_AN_END_S and not end_seen)


def _keeps_moving(track: Track, rows: NDArray[np.bool_]) -> bool:
    if track.motion is not None:
        rows = rows & (track.motion[:, STILL] == 0)
    return bool(track.span_s[rows].sum() >= END_SEEN_S)


def _colon(track: Track) -> NDArray[np.float32]:
    """Stool counts as colon, and so does blur: it is colon that was not seen."""
    return np.maximum(track.site[:, LOWER_GI], track.dirtiness * track.usable)


def _around_colon(track: Track) -> NDArray[np.bool_]:
    everywhere = np.ones(len(track), bool)
    return moving_average(track.time_s, _colon(track), everywhere, SITE_WINDOW_S) > 0.5
