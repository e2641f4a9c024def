"""Recordings in, findings out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ml.errors import RecordingError
from ml.findings import Findings, Gap, KeyFrame, Procedure
from ml.pipeline.key_frames import cut_key_frames, shortlists
from ml.pipeline.masks import join_masks
from ml.pipeline.outputs import RecordingOutputs, compute_outputs
from ml.runtime.model import Model
from ml.scoring.segments import Landmarks, check_landmarks
from ml.scoring.tracks import score_track
from ml.track import Track
from ml.video.limits import LONGEST_S, MOST_FRAMES
from ml.video.recording import Recording


@dataclass(frozen=True)
class Analysis:
    findings: Findings
    track: Track
    key_frames: list[KeyFrame]
    masks: bytes  # see ml.pipeline.masks


@dataclass(frozen=True)
class Timeline:
    """Colonoscopy videos are laid end to end. Capsule recordings sit at their own start."""

    recordings: Sequence[Recording]
    outputs: Sequence[RecordingOutputs]  # one for each, all of one procedure

    @property
    def procedure(self) -> Procedure:
        return self.outputs[0].procedure

    @property
    def starts_s(self) -> list[float]:
        if self.procedure is Procedure.CAPSULE:
            return [recording.start_s for recording in self.recordings]
        return list(accumulate((each.track.duration_s for each in self.outputs[:-1]), initial=0.0))

    def tracks(self) -> list[Track]:
        return [
            replace(
                each.track,
                time_s=each.track.time_s + start_s,
                recording=np.full_like(each.track.recording, position),
            )
            for position, (each, start_s) in enumerate(
                zip(self.outputs, self.starts_s, strict=True)
            )
        ]


def analyse(
    recordings: Sequence[Recording],
    model: Model,
    procedure: Procedure | None = None,
    landmarks_s: Landmarks | None = None,
    evidence: bool = True,  # without it there are no key frames
) -> Analysis:
    """For recordings that are known to be the whole examination."""
    if not recordings:
        raise RecordingError("There is no recording to analyse.")
    if landmarks_s:
        check_landmarks(landmarks_s)
    outputs = [compute_outputs(recordings[0], model, procedure)]
    outputs += [compute_outputs(each, model, outputs[0].procedure) for each in recordings[1:]]
    return conclude(Timeline(recordings, outputs), model, landmarks_s, evidence)


def conclude(
    timeline: Timeline,
    model: Model,
    landmarks_s: Landmarks | None,
    evidence: bool,
    *,
    sigmoidoscopy: bool = False,
    gaps: Sequence[Gap] = (),
) -> Analysis:
    track = Track.merged(timeline.tracks())
    check_study_length(len(track), track.duration_s)
    findings = score_track(
        track, timeline.procedure, model.bundle, landmarks_s, sigmoidoscopy=sigmoidoscopy, gaps=gaps
    )
    wanted = shortlists(track, findings) if evidence else []
    fields = [each.field for each in timeline.outputs]
    key_frames = cut_key_frames(
        wanted, track, timeline.recordings, fields, model, timeline.procedure
    )
    return Analysis(findings, track, key_frames, join_masks([e.masks for e in timeline.outputs]))


def check_study_length(frames: int, duration_s: float) -> None:
    """A study is held to the limits of one recording."""
    if frames > MOST_FRAMES:
        raise RecordingError(f"The recordings have over {MOST_FRAMES:,} frames together.")
    if duration_s > LONGEST_S + 1:  # the last frame stands for up to a second
        raise RecordingError(f"The recordings last over {LONGEST_S // 3600} hours together.")
