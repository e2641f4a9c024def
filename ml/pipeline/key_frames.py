"""Evidence for the scores: a few frames, chosen from the track and decoded a second time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.anatomy import cecum_probability
from ml.errors import RecordingError
from ml.findings import CapsuleFindings, Findings, KeyFrame, Procedure, Segment
from ml.pipeline.frame_scores import score_pictures
from ml.pipeline.lookalikes import SeenViews
from ml.pipeline.motion import SIDE
from ml.runtime.model import Model
from ml.scoring.capsule.curve import grades
from ml.scoring.ranking import worst_frames
from ml.scoring.tracks import counted_places
from ml.track import Track
from ml.video.frame_reader import FrameReader
from ml.video.parallel import in_order
from ml.video.pictures.field import Field, Image, scope_guide
from ml.video.pictures.picture import masked
from ml.video.pictures.text import find_text
from ml.video.recording import Recording
from ml.video.video_reader import open_reader

KEY_FRAMES = 6  # and the cecum
CANDIDATES_PER_FRAME = 3  # some turn out to show a view that is taken
DEGREES_OF_DIRT = 20
CECUM_WINDOW_S = 10.0


@dataclass(frozen=True)
class Shortlist:
    rows: list[int]  # of the track, the most wanted first
    count: int  # how many of them to show
    segment: Segment | None
    is_cecum: bool = False


def shortlists(track: Track, findings: Findings) -> list[Shortlist]:
    """The cecum, then the dirtiest places of each segment, or of all that was scored."""
    if findings.skip_reason:
        return []
    numbers = counted_places(track, findings)
    places = _dirtiest_of_each(track, numbers)
    # Where the same view is the dirtiest of many places, other degrees of dirt show other views.
    degrees = np.where(numbers < 0, -1, track.visibility * DEGREES_OF_DIRT).astype(np.int64)
    named = {
        name: (segment.start_s, segment.end_s)
        for name, segment in (findings.segments or {}).items()
        if segment.start_s is not None and segment.end_s is not None
    }
    stretches: list[tuple[Segment | None, tuple[float, float]]] = [*named.items()]
    if not stretches and places.usable.any():
        counted_s = track.time_s[places.usable]
        stretches = [(None, (counted_s[0], counted_s[-1] + 1))]
    found = [Shortlist(cecum_rows(track, findings), 1, Segment.RIGHT, is_cecum=True)]
    for name, (start_s, end_s) in stretches:
        count = KEY_FRAMES // len(stretches)
        spare = _dirtiest_of_each(track, np.where(track.between(start_s, end_s), degrees, -1))
        rows = dict.fromkeys(
            each.row
            for among in (places, spare)
            for each in worst_frames(among, start_s, end_s, count * CANDIDATES_PER_FRAME)
        )
        found.append(Shortlist(list(rows), count, name))
    return [each for each in found if each.rows]


def cecum_rows(track: Track, findings: Findings) -> list[int]:
    """The frame nearest to a cecum that was given, or the surest of one that was recognised."""
    if (cecum_s := findings.cecum_s) is None:
        return []
    offset_s = track.time_s - cecum_s
    rows = np.flatnonzero(track.usable & (np.abs(offset_s) <= CECUM_WINDOW_S))
    doubt = np.abs(offset_s[rows])
    if not isinstance(findings, CapsuleFindings) and findings.cecum == "recognised":
        doubt = -cecum_probability(track.site[rows], track.region[rows])
    return rows[np.lexsort((doubt, offset_s[rows] < -1e-3))][:CANDIDATES_PER_FRAME].tolist()


def _dirtiest_of_each(track: Track, groups: NDArray[np.int64]) -> Track:
    """The track in which only the dirtiest frame of each group is usable. -1 is no group."""
    ranked = np.lexsort((track.visibility, grades(track.bbps, track.visibility)))
    ranked = ranked[(track.usable & (groups >= 0))[ranked]]
    usable = np.zeros(len(track), bool)
    usable[ranked[np.unique(groups[ranked], return_index=True)[1]]] = True
    return replace(track, usable=usable)


def cut_key_frames(
    wanted: Sequence[Shortlist],
    track: Track,
    recordings: Sequence[Recording],
    fields: Sequence[Field],
    model: Model,
    procedure: Procedure,
) -> list[KeyFrame]:
    """In time order. There is a field for each recording."""
    side = model.input_size(procedure)
    used = {int(track.recording[row]) for each in wanted for row in each.rows}
    readers = {n: open_reader(recordings[n]) for n in used}

    def cut(choice: tuple[Shortlist, int, Image]) -> KeyFrame:
        shortlist, row, frame = choice
        recording = int(track.recording[row])
        field = fields[recording]
        height, width = frame.shape[:2]
        picture = masked(field.crop(frame, side), field.inside(side, side))
        content = score_pictures([picture], model, procedure)[0].mask(field, height, width)
        shown = field.in_frame(height, width) & ~scope_guide(frame)
        left, top, right, bottom = field.pixel_box(height, width)
        shown[top:bottom, left:right] &= ~find_text(frame[top:bottom, left:right])
        return KeyFrame(
            recording=recording,
            frame_number=int(track.frame_number[row]),
            time_s=float(track.time_s[row]),
            image=np.asarray(cv2.copyTo(frame, shown.view(np.uint8)), np.uint8),
            mask=content & shown,
            score=int(grades(track.bbps[row], track.visibility[row])),
            visibility=float(track.visibility[row]),
            segment=shortlist.segment,
            stored_mask=readers[recording].geometry.stored(content & shown),
            text_checked=True,
            is_cecum=shortlist.is_cecum,
        )

    choices = _distinct_views(wanted, track, readers, fields)
    return sorted(in_order(cut, choices), key=lambda each: each.time_s)


def _distinct_views(
    wanted: Sequence[Shortlist],
    track: Track,
    readers: Mapping[int, FrameReader],
    fields: Sequence[Field],
) -> Iterator[tuple[Shortlist, int, Image]]:
    """The lists take turns, so that no segment loses its dirtiest view to another's second."""
    seen = SeenViews()

    def new_views(shortlist: Shortlist) -> Iterator[tuple[Shortlist, int, Image]]:
        for row in shortlist.rows:
            recording = int(track.recording[row])
            try:
                [(_, frame)] = readers[recording].images([int(track.frame_number[row])])
            except RecordingError:  # it decoded in the pass, so the score stands without a picture
                continue
            field = fields[recording]
            if seen.add_if_new(masked(field.crop(frame, SIDE), field.inside(SIDE, SIDE)).pixels):
                yield shortlist, row, frame

    turns = zip_longest(*(islice(new_views(each), each.count) for each in wanted))
    return filter(None, chain.from_iterable(turns))
