"""Keep evidence during the one decode pass, before it is known where the segments lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np
from numpy.typing import NDArray

from ml.capsule.curve import grades
from ml.findings import Findings, KeyFrame, Segment, SegmentScore
from ml.frame_scores import FrameScore, FrameScores
from ml.video.field import Field, Image, scope_guide
from ml.video.sampling import Sample
from ml.video.text import find_text

MOST_STRETCHES = 64
SHORTEST_STRETCH_S = 4.0
KEY_FRAMES = 6


@dataclass(frozen=True)
class Candidate:
    recording: int
    field: Field
    sample: Sample
    time_s: float
    score: FrameScore

    @property
    def grade(self) -> int:
        return int(grades(self.score.bbps, self.score.visibility))


def _dirtiest_first(candidate: Candidate) -> tuple[int, float]:
    return candidate.grade, candidate.score.visibility


def candidates(
    recording: int,
    field: Field,
    samples: Sequence[Sample],
    time_s: NDArray[np.float64],
    scores: FrameScores,
) -> list[Candidate]:
    """The dirtiest usable frame of each short stretch in a batch. The others can be let go."""
    stretches = time_s // SHORTEST_STRETCH_S
    ranked = np.lexsort((scores.visibility, grades(scores.bbps, scores.visibility)))
    ranked = ranked[scores.usable[ranked]]
    rows = ranked[np.unique(stretches[ranked], return_index=True)[1]].tolist()
    return [Candidate(recording, field, samples[n], float(time_s[n]), scores[n]) for n in rows]


def dirtiest(given: Sequence[Candidate]) -> list[Candidate]:
    """Of each short stretch, among candidates that are in time order."""
    stretches = groupby(given, lambda candidate: candidate.time_s // SHORTEST_STRETCH_S)
    return [min(rivals, key=_dirtiest_first) for _, rivals in stretches]


class KeyFrameCollector:
    """Holds the dirtiest frame of each stretch. Stretches double, so memory stays flat."""

    def __init__(self) -> None:
        self._stretch_s = SHORTEST_STRETCH_S
        self._kept: dict[int, Candidate] = {}
        self._open: int | None = None  # the one stretch whose frame is not yet compressed

    def offer(self, candidate: Candidate) -> None:
        stretch = int(candidate.time_s // self._stretch_s)
        if self._keep(stretch, candidate):
            if stretch != self._open:
                self._compress_open()
            self._open = stretch
        if len(self._kept) > MOST_STRETCHES:
            self._compress_open()
            self._stretch_s *= 2
            earlier, self._kept = self._kept, {}
            for stretch, kept in earlier.items():
                self._keep(stretch // 2, kept)

    def choose(self, findings: Findings) -> list[KeyFrame]:
        """The dirtiest frames of each segment, or of the recording where it has no segments."""
        if findings.skip_reason:
            return []
        ranked = sorted(self._kept.values(), key=_dirtiest_first)
        chosen = [
            _key_frame(candidate, name)
            for name, segment in (findings.segments or {}).items()
            for candidate in _within(ranked, segment)[: KEY_FRAMES // len(Segment)]
        ] or [_key_frame(candidate, None) for candidate in ranked[:KEY_FRAMES]]
        return sorted(chosen, key=lambda key_frame: key_frame.time_s)

    def _keep(self, stretch: int, candidate: Candidate) -> bool:
        held = self._kept.get(stretch)
        if held and _dirtiest_first(held) <= _dirtiest_first(candidate):
            return False
        self._kept[stretch] = candidate
        return True

    def _compress_open(self) -> None:
        if self._open is None:
            return
        candidate = self._kept[self._open]
        bgr = cv2.cvtColor(candidate.sample.whole_frame(), cv2.COLOR_RGB2BGR)
        jpeg = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 95))[1]

        def whole_frame() -> Image:
            return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)

        sample = replace(candidate.sample, picture=None, whole_frame=whole_frame)
        self._kept[self._open], self._open = replace(candidate, sample=sample), None


def _within(candidates: Sequence[Candidate], segment: SegmentScore) -> list[Candidate]:
    if segment.start_s is None or segment.end_s is None:
        return []
    return [each for each in candidates if segment.start_s <= each.time_s < segment.end_s]


def _key_frame(candidate: Candidate, segment: Segment | None) -> KeyFrame:
    frame = candidate.sample.whole_frame()
    height, width = frame.shape[:2]
    inside = candidate.field.in_frame(height, width) & ~scope_guide(frame) & ~find_text(frame)
    return KeyFrame(
        recording=candidate.recording,
        frame_number=candidate.sample.frame_number,
        time_s=candidate.time_s,
        image=np.asarray(cv2.copyTo(frame, inside.view(np.uint8)), np.uint8),
        mask=candidate.score.mask(candidate.field, height, width) & inside,
        score=candidate.grade,
        visibility=candidate.score.visibility,
        segment=segment,
    )
