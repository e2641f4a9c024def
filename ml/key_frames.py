"""Keep evidence during the one decode pass, before it is known where the segments lie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ml.capsule.curve import bands
from ml.findings import Findings, KeyFrame, Segment, SegmentScore
from ml.frame_scores import FrameScore
from ml.track import frame_scores
from ml.video.field import Field, Image, scope_guide
from ml.video.sampling import Sample

MOST_STRETCHES = 64
SHORTEST_STRETCH_S = 4.0
KEY_FRAMES = 6


@dataclass(frozen=True)
class _Candidate:
    recording: int
    field: Field
    sample: Sample
    time_s: float
    score: FrameScore

    @property
    def grade(self) -> int:
        bbps = self.score.bbps
        return int(frame_scores(bbps) if bbps.size else bands(self.score.visibility))


def _dirtiest_first(candidate: _Candidate) -> tuple[int, float]:
    return candidate.grade, candidate.score.visibility


class KeyFrameCollector:
    """Holds the dirtiest frame of each stretch. Stretches double, so memory stays flat."""

    def __init__(self) -> None:
        self._stretch_s = SHORTEST_STRETCH_S
        self._kept: dict[int, _Candidate] = {}
        self._open: int | None = None  # the one stretch whose frame is not yet compressed

    def offer(
        self, recording: int, field: Field, sample: Sample, time_s: float, score: FrameScore
    ) -> None:
        if not score.usable:
            return
        stretch = int(time_s // self._stretch_s)
        if self._keep(stretch, _Candidate(recording, field, sample, time_s, score)):
            if stretch != self._open:
                self._compress_open()
            self._open = stretch
        if len(self._kept) > MOST_STRETCHES:
            self._compress_open()
            self._stretch_s *= 2
            earlier, self._kept = self._kept, {}
            for stretch, candidate in earlier.items():
                self._keep(stretch // 2, candidate)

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

    def _keep(self, stretch: int, candidate: _Candidate) -> bool:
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


def _within(candidates: Sequence[_Candidate], segment: SegmentScore) -> list[_Candidate]:
    if segment.start_s is None or segment.end_s is None:
        return []
    return [each for each in candidates if segment.start_s <= each.time_s < segment.end_s]


def _key_frame(candidate: _Candidate, segment: Segment | None) -> KeyFrame:
    frame = candidate.sample.whole_frame()
    height, width = frame.shape[:2]
    inside = candidate.field.in_frame(height, width) & ~scope_guide(frame)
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
