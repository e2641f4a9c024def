"""What the frame pass makes of one recording. Kept, it spares that recording a second pass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from io import BytesIO
from typing import Self

import numpy as np

from ml.errors import RecordingError
from ml.findings import RULES, BundleIdentity, Procedure
from ml.pipeline.detection import detect_procedure
from ml.pipeline.frame_pass import score_recording
from ml.pipeline.masks import MaskWriter
from ml.runtime.model import Model
from ml.track import Track
from ml.video.pictures.field import Field, find_field
from ml.video.recording import Recording
from ml.video.video_reader import open_reader

MOST_PARTS = 256  # small arrays that live long would fragment the heap
LONGEST_SPAN_S = 1.0  # a longer wait for the next frame is a gap, not time spent looking
# Of how much the outputs vary over a video. Between unrelated videos it is over 1.
COPY_DIFFERENCE = 0.35
FEWEST_FRAMES_TO_COMPARE = 50

OnProgress = Callable[[float], None]  # takes the share that is done


@dataclass(frozen=True)
class RecordingOutputs:
    """They hold no picture."""

    procedure: Procedure
    track: Track  # as if this were the study's only recording
    masks: bytes  # see ml.pipeline.masks
    field: Field

    def to_bytes(self, bundle: BundleIdentity) -> bytes:
        track, file = BytesIO(), BytesIO()
        self.track.save(track)
        np.savez_compressed(
            file,
            maker=maker_of(bundle),
            procedure=str(self.procedure),
            track=np.frombuffer(track.getvalue(), np.uint8),
            masks=np.frombuffer(self.masks, np.uint8),
            box=self.field.box,
            inside=self.field.mask,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, bundle: BundleIdentity) -> Self | None:
        """None if another bundle, other rules or another version made them."""
        with np.load(BytesIO(content), allow_pickle=False) as stored:
            if stored["maker"] != maker_of(bundle):
                return None
            return cls(
                Procedure(stored["procedure"].item()),
                Track.load(BytesIO(stored["track"].tobytes())),
                stored["masks"].tobytes(),
                Field(tuple(stored["box"].tolist()), stored["inside"]),
            )

    def show_the_same(self, other: "RecordingOutputs") -> bool:
        """Whether one video is the other encoded anew. A capsule's two cameras are too alike."""
        fewer, more = sorted([len(self.track), len(other.track)])
        is_comparable = fewer >= FEWEST_FRAMES_TO_COMPARE and more <= fewer + 1
        if self.procedure is Procedure.CAPSULE or not is_comparable:
            return False
        ours, theirs = (
            np.column_stack([track.visibility, track.bbps, track.site, track.region])[:fewer]
            for track in (self.track, other.track)
        )
        variation = np.abs(ours - ours.mean(axis=0)).mean()
        return bool(np.abs(ours - theirs).mean() < COPY_DIFFERENCE * variation)


def compute_outputs(
    recording: Recording,
    model: Model,
    procedure: Procedure | None = None,
    on_progress: OnProgress | None = None,
) -> RecordingOutputs:
    reader = open_reader(recording)
    previews = reader.check()
    field = find_field(previews)
    procedure = procedure or detect_procedure(previews, field, model)
    parts: list[Track] = []
    masks = MaskWriter()
    masks.start_recording(field.box)
    for scored in score_recording(reader, field, model, procedure):
        parts.append(scored.track)
        if len(parts) == MOST_PARTS:
            parts = [Track.merged(parts)]
        masks.add(scored.masks)
        if on_progress:
            on_progress(min(int(scored.track.frame_number[-1]) / reader.approximate_count, 1))
    return RecordingOutputs(procedure, _with_spans(parts), masks.finish(), field)


def _with_spans(parts: list[Track]) -> Track:
    if not parts:
        raise RecordingError("The video is damaged: no frame decodes.")
    track = Track.merged(parts)
    gaps_s = np.diff(track.time_s)
    spans_s = np.append(gaps_s, np.median(gaps_s) if len(gaps_s) else 0)
    return replace(track, span_s=np.minimum(spans_s, LONGEST_SPAN_S).astype(np.float32))


def maker_of(bundle: BundleIdentity) -> str:
    return f"{bundle.digest} {RULES} {version('clearlumen')}"
