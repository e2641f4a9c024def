"""Recordings in, findings out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ml.batches import prefetched_batches
from ml.detection import detect_procedure
from ml.errors import RecordingError
from ml.findings import Findings, KeyFrame, Procedure
from ml.frame_scores import MASK_THRESHOLD, FrameScore, score_pictures
from ml.key_frames import KeyFrameCollector
from ml.masks import SIDE, MaskWriter
from ml.runtime.model import Model
from ml.scoring import score_track
from ml.segments import Landmarks, check_landmarks
from ml.track import Track
from ml.video.field import Field, find_field, resize
from ml.video.picture import Picture, masked
from ml.video.recording import EncodedVideo, Recording
from ml.video.sampling import Reader, Sample
from ml.video.sequence_reader import SequenceReader
from ml.video.video_reader import VideoReader

SAMPLES_PER_SECOND = {Procedure.COLONOSCOPY: 5.0, Procedure.CAPSULE: None}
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
        rows = []
        masks.start_recording(field.box)
        for sample, score in _score_samples(reader, field, model, procedure):
            time_s = start_s + float(sample.time_s)
            collector.offer(position, field, sample, time_s, score)
            masks.add(resize(score.content, SIDE, SIDE) > MASK_THRESHOLD)
            if on_progress:
                on_progress(
                    (position + min(sample.frame_number / reader.count, 1)) / len(recordings)
                )
            kept = (score.usable, score.visibility, score.bbps, score.site, score.region)
            rows.append((time_s, sample.frame_number, *kept))
        tracks.append(_track(position, rows))
    assert procedure
    track = Track.merged(tracks)
    findings = score_track(track, procedure, model.bundle, landmarks_s)
    return Analysis(findings, track, collector.choose(findings), masks.finish())


def _score_samples(
    reader: Reader, field: Field, model: Model, procedure: Procedure
) -> Iterator[tuple[Sample, FrameScore]]:
    side = model.input_size(procedure)
    inside, black = field.inside(side, side), np.zeros((side, side, 3), np.uint8)

    def prepare(sample: Sample) -> tuple[Sample, Picture]:
        return sample, masked(black if sample.picture is None else sample.picture, inside)

    samples = reader.samples(field, side, SAMPLES_PER_SECOND[procedure])
    with closing(prefetched_batches(map(prepare, samples), model.batch_size)) as batches:
        for batch in batches:
            scores = score_pictures([picture for _, picture in batch], model, procedure)
            yield from zip((sample for sample, _ in batch), scores, strict=True)


def _track(position: int, rows: list[tuple]) -> Track:
    if not rows:
        raise RecordingError("The video is damaged: no frame decodes.")
    time_s, frame_number, usable, visibility, bbps, site, region = zip(*rows, strict=True)
    gaps_s = np.diff(time_s)
    spans_s = np.append(gaps_s, np.median(gaps_s) if len(gaps_s) else 0)
    return Track(
        time_s=np.array(time_s, np.float64),
        span_s=np.minimum(spans_s, LONGEST_SPAN_S).astype(np.float32),
        recording=np.full(len(rows), position, np.int32),
        frame_number=np.array(frame_number, np.int32),
        usable=np.array(usable, bool),
        visibility=np.array(visibility, np.float32),
        bbps=np.array(bbps, np.float32),
        site=np.array(site, np.float32),
        region=np.array(region, np.float32),
    )
