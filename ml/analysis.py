"""Recordings in, findings out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml.detection import detect_procedure
from ml.errors import RecordingError
from ml.findings import Findings, KeyFrame, Procedure
from ml.frame_pass import score_recording
from ml.key_frames import KeyFrameCollector
from ml.masks import MaskWriter
from ml.runtime.model import Model
from ml.scoring import score_track
from ml.segments import Landmarks, check_landmarks
from ml.track import Track
from ml.video.field import find_field
from ml.video.recording import EncodedVideo, Recording
from ml.video.sampling import Reader
from ml.video.sequence_reader import SequenceReader
from ml.video.video_reader import VideoReader

MOST_PARTS = 256  # small arrays that live long would fragment the heap
LONGEST_SPAN_S = 1.0  # a longer wait for the next frame is a gap, not time spent looking

OnProgress = Callable[[float], None]  # takes the share that is done


@dataclass(frozen=True)
class Analysis:
    findings: Findings
    track: Track
    key_frames: list[KeyFrame]
    masks: bytes  # see ml.masks


def analyse(
    recordings: Sequence[Recording],
    model: Model,
    procedure: Procedure | None = None,
    landmarks_s: Landmarks | None = None,
    on_progress: OnProgress | None = None,
    evidence: bool = True,  # without it there are no key frames
) -> Analysis:
    """Colonoscopy videos are laid end to end. Capsule recordings sit at their own start."""
    if not recordings:
        raise RecordingError("There is no recording to analyse.")
    if landmarks_s:
        check_landmarks(landmarks_s)
    collector, masks = KeyFrameCollector(), MaskWriter()
    tracks: list[Track] = []
    for position, recording in enumerate(recordings):
        reader: Reader = (
            VideoReader(recording)
            if isinstance(recording, EncodedVideo)
            else SequenceReader(recording)
        )
        field = find_field(reader.previews)
        procedure = procedure or detect_procedure(reader.previews, field, model)
        if procedure is Procedure.CAPSULE:
            start_s = recording.start_s
        else:
            start_s = tracks[-1].duration_s if tracks else 0
        parts: list[Track] = []
        masks.start_recording(field.box)
        for scored in score_recording(reader, field, model, procedure, position, start_s):
            parts.append(scored.track)
            if len(parts) == MOST_PARTS:
                parts = [Track.merged(parts)]
            masks.add(scored.masks)
            for candidate in scored.candidates if evidence else []:
                collector.offer(candidate)
            if on_progress:
                done = min(int(scored.track.frame_number[-1]) / reader.count, 1)
                on_progress((position + done) / len(recordings))
        tracks.append(_joined(parts))
    assert procedure
    track = Track.merged(tracks)
    findings = score_track(track, procedure, model.bundle, landmarks_s)
    return Analysis(findings, track, collector.choose(findings), masks.finish())


def _joined(parts: list[Track]) -> Track:
    if not parts:
        raise RecordingError("The video is damaged: no frame decodes.")
    track = Track.merged(parts)
    gaps_s = np.diff(track.time_s)
    spans_s = np.append(gaps_s, np.median(gaps_s) if len(gaps_s) else 0)
    return replace(track, span_s=np.minimum(spans_s, LONGEST_SPAN_S).astype(np.float32))
