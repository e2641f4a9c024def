"""Evidence for the scores: a few frames, chosen from the track and decoded a second time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.findings import Findings, KeyFrame, Procedure, Segment
from ml.pipeline.frame_scores import score_pictures
from ml.runtime.model import Model
from ml.scoring.capsule.curve import grades
from ml.scoring.ranking import worst_frames
from ml.scoring.tracks import counted_places
from ml.track import Track
from ml.video.parallel import in_order
from ml.video.pictures.field import Field, scope_guide
from ml.video.pictures.picture import masked
from ml.video.pictures.text import find_text
from ml.video.recording import Recording
from ml.video.video_reader import open_reader

KEY_FRAMES = 6


def choose_frames(track: Track, findings: Findings) -> dict[int, Segment | None]:
    """Rows of the track: the dirtiest places of each segment, or of all that was scored."""
    if findings.skip_reason:
        return {}
    places = _one_frame_of_each_place(track, counted_places(track, findings))
    named = {
        name: (segment.start_s, segment.end_s)
        for name, segment in (findings.segments or {}).items()
        if segment.start_s is not None and segment.end_s is not None
    }
    stretches: list[tuple[Segment | None, tuple[float, float]]] = [*named.items()]
    if not stretches and places.usable.any():
        counted_s = track.time_s[places.usable]
        stretches = [(None, (counted_s[0], counted_s[-1] + 1))]
    return {
        frame.row: name
        for name, (start_s, end_s) in stretches
        for frame in worst_frames(places, start_s, end_s, KEY_FRAMES // len(stretches))
    }


def _one_frame_of_each_place(track: Track, places: NDArray[np.int64]) -> Track:
    """The track in which only the dirtiest frame of each counted place is usable."""
    ranked = np.lexsort((track.visibility, grades(track.bbps, track.visibility)))
    ranked = ranked[(track.usable & (places >= 0))[ranked]]
    usable = np.zeros(len(track), bool)
    usable[ranked[np.unique(places[ranked], return_index=True)[1]]] = True
    return replace(track, usable=usable)


def cut_key_frames(
    chosen: Mapping[int, Segment | None],
    track: Track,
    recordings: Sequence[Recording],
    fields: Sequence[Field],
    model: Model,
    procedure: Procedure,
) -> list[KeyFrame]:
    """In time order. There is a field for each recording."""
    side = model.input_size(procedure)
    readers = {n: open_reader(recordings[n]) for n in set(track.recording[list(chosen)].tolist())}

    def cut(row: int) -> KeyFrame | None:
        recording, number = int(track.recording[row]), int(track.frame_number[row])
        field, reader = fields[recording], readers[recording]
        try:
            [(_, frame)] = reader.images([number])
        except RecordingError:  # it decoded in the pass, so the score stands without its picture
            return None
        height, width = frame.shape[:2]
        picture = masked(field.crop(frame, side), field.inside(side, side))
        content = score_pictures([picture], model, procedure)[0].mask(field, height, width)
        shown = field.in_frame(height, width) & ~scope_guide(frame)
        left, top, right, bottom = field.pixel_box(height, width)
        shown[top:bottom, left:right] &= ~find_text(frame[top:bottom, left:right])
        return KeyFrame(
            recording=recording,
            frame_number=number,
            time_s=float(track.time_s[row]),
            image=np.asarray(cv2.copyTo(frame, shown.view(np.uint8)), np.uint8),
            mask=content & shown,
            score=int(grades(track.bbps[row], track.visibility[row])),
            visibility=float(track.visibility[row]),
            segment=chosen[row],
            stored_mask=reader.geometry.stored(content & shown),
            text_checked=True,
        )

    return list(filter(None, in_order(cut, sorted(chosen))))
