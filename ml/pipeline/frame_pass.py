"""The one pass over a recording: each core decodes a piece of it and runs the network."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from ml.findings import Procedure
from ml.pipeline.frame_scores import MASK_THRESHOLD, score_pictures
from ml.pipeline.masks import pack
from ml.pipeline.motion import MotionTracker, Thumbnail, thumbnail
from ml.runtime.model import Model
from ml.track import Track
from ml.video.frame_reader import FrameReader
from ml.video.parallel import batched, in_order
from ml.video.pictures.field import Field
from ml.video.pictures.picture import masked
from ml.video.sampling import Piece, Sample

SAMPLES_PER_SECOND = {Procedure.COLONOSCOPY: 5.0, Procedure.CAPSULE: None}
HELD_BYTES = 48 << 20  # of the decoded frames in a piece, where a stream is decoded in one pass


@dataclass(frozen=True)
class Scored:
    track: Track  # its spans are not known yet
    masks: bytes
    thumbnails: list[Thumbnail]  # motion spans the pieces, so it is found once they are in order

    def then(self, later: "Scored") -> "Scored":
        track = Track.merged([self.track, later.track])
        return Scored(track, self.masks + later.masks, self.thumbnails + later.thumbnails)


def score_recording(
    reader: FrameReader, field: Field, model: Model, procedure: Procedure
) -> Generator[Scored]:
    side = model.input_size(procedure)
    inside, black = field.inside(side, side), np.zeros((side, side, 3), np.uint8)
    piece_size = min(model.batch_size, max(1, HELD_BYTES // reader.frame_bytes))

    def score(samples: list[Sample]) -> Scored:
        pictures = [masked(black if s.picture is None else s.picture, inside) for s in samples]
        scores = score_pictures(pictures, model, procedure)
        track = Track(
            time_s=np.array([sample.time_s for sample in samples], np.float64),
            span_s=np.zeros(len(samples), np.float32),
            recording=np.zeros(len(samples), np.int32),
            frame_number=np.array([sample.frame_number for sample in samples], np.int32),
            usable=scores.usable,
            visibility=scores.visibility,
            bbps=scores.bbps,
            site=scores.site,
            region=scores.region,
        )
        thumbnails = []
        if procedure is Procedure.COLONOSCOPY:
            track = replace(track, bowel=scores.bowel, therapy=scores.therapy)
            thumbnails = [thumbnail(picture.pixels) for picture in pictures]
        return Scored(track, pack(scores.content > MASK_THRESHOLD), thumbnails)

    def score_piece(piece: Piece) -> Scored | None:
        whole = None
        for part in map(score, batched(piece, model.batch_size)):
            whole = whole.then(part) if whole else part
        return whole

    count, tracker = 0, MotionTracker()
    pieces = reader.pieces(field, side, SAMPLES_PER_SECOND[procedure], piece_size)
    with closing(in_order(score_piece, pieces)) as scored:
        for each in filter(None, scored):
            count += len(each.track)
            if each.thumbnails:
                motion = np.stack([tracker.follow(picture) for picture in each.thumbnails])
                each = replace(each, track=replace(each.track, motion=motion))
            yield each
    reader.check_all_came(count)
