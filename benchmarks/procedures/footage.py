"""Draw each scripted frame, and splice the network's outputs for them into a track."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from ml.findings import Procedure
from ml.pipeline.frame_scores import score_pictures
from ml.pipeline.motion import UNRELATED, MotionTracker, Thumbnail, thumbnail
from ml.runtime.model import Model
from ml.synthetic.rooms import draw_outside
from ml.synthetic.shapes import blobs, octagon
from ml.track import Track
from ml.video.parallel import batched
from ml.video.pictures.conversion import to_rgb
from ml.video.pictures.field import Image, find_field, resize
from ml.video.pictures.images import read_image
from ml.video.pictures.picture import masked

FPS = 5
SIDE = 288
POSES = 5  # a held place sways to and fro through these
COLUMNS = ("usable", "visibility", "bbps", "site", "region", "bowel", "therapy")

Look = Literal["plain", "grey", "swapped", "room", "clip"]


class Frame(NamedTuple):
    path: Path
    pose: int  # of a clip, the frame's number
    look: Look = "plain"
    stool: Path | None = None  # a dirty still that lies over part of this one
    cover: float = 1  # how much of that is left


def draw(frame: Frame) -> Image:
    if frame.look == "clip":
        return _clip(frame.path)[frame.pose] * _field()
    random = np.random.default_rng(list(frame.path.name.encode()))
    picture = draw_outside(random, SIDE) if frame.look == "room" else _still(frame.path)
    if frame.stool:
        alpha = frame.cover * blobs(random, SIDE, 0.7, 3)[..., np.newaxis]
        picture = (picture * (1 - alpha) + _still(frame.stool) * alpha).astype(np.uint8)
    if frame.look == "grey":
        picture = np.dstack([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)] * 3)
    elif frame.look == "swapped":
        picture = np.ascontiguousarray(picture[..., ::-1])
    turn = cv2.getRotationMatrix2D((SIDE / 2,) * 2, 1.5 * frame.pose, 1.12 + 0.015 * frame.pose)
    turn = turn + np.outer(random.uniform(-2, 2, 2) * frame.pose, (0, 0, 1))
    moved = cv2.warpAffine(picture, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(moved * _field(), np.uint8)


def clip_length(path: Path) -> int:
    return len(_clip(path))


def write_video(frames: Sequence[Frame], target: Path) -> None:
    """With a side panel, sensor noise and compression, which a spliced track lacks."""
    noise = np.random.default_rng(0).integers(0, 5, (7, SIDE, SIDE, 3), np.uint8) * _field()
    canvas = np.zeros((SIDE, SIDE * 4 // 3, 3), np.uint8)
    with av.open(target, "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "g": "25"})
        stream.height, stream.width = canvas.shape[:2]
        for number, (last, frame) in enumerate(pairwise([None, *frames])):
            if frame and frame != last:
                canvas[:, -SIDE:] = cv2.add(_drawn(frame), noise[number % len(noise)])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(canvas, format="rgb24")))
        container.mux(stream.encode())


class Splicer:
    """Runs the network once for each distinct frame, and the flow once for each distinct pair."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.outputs: dict[Frame, tuple] = {}
        self.thumbnails: dict[Frame, Thumbnail] = {}
        self.motion: dict[tuple[Frame, Frame], NDArray[np.float32]] = {}

    def track(self, frames: Sequence[Frame]) -> Track:
        for some in batched(set(frames) - set(self.outputs), self._model.batch_size):
            self._score(some)
        tracker = MotionTracker()
        for pair in set(pairwise(frames)) - set(self.motion):
            *_, self.motion[pair] = (tracker.follow(self.thumbnails[frame]) for frame in pair)
        columns = map(np.array, zip(*map(self.outputs.__getitem__, frames), strict=True))
        track = even_track(FPS, **dict(zip(COLUMNS, columns, strict=True)))
        motion = [UNRELATED, *map(self.motion.__getitem__, pairwise(frames))]
        return replace(track, motion=np.array(motion))

    def _score(self, frames: list[Frame]) -> None:
        side = self._model.input_size(Procedure.COLONOSCOPY)
        inside = octagon(side, 0.35).astype(bool)
        pictures = [masked(resize(draw(frame), side, side), inside) for frame in frames]
        scores = score_pictures(pictures, self._model, Procedure.COLONOSCOPY)
        for frame, picture, score in zip(frames, pictures, scores, strict=True):
            self.outputs[frame] = tuple(getattr(score, name) for name in COLUMNS)
            self.thumbnails[frame] = thumbnail(picture.pixels)


def even_track(fps: float, **columns: NDArray) -> Track:
    count = len(columns["usable"])
    return Track(
        time_s=np.arange(count) / fps,
        span_s=np.full(count, 1 / fps, np.float32),
        recording=np.zeros(count, np.int32),
        frame_number=np.arange(1, count + 1, dtype=np.int32),
        **columns,
    )


_drawn = lru_cache(2 * POSES)(draw)


@cache
def _field() -> Image:
    return octagon(SIDE, 0.35).astype(np.uint8)[..., np.newaxis]


@cache
def _still(path: Path) -> Image:
    image = read_image(path)
    return find_field([image]).crop(image, SIDE)


@cache
def _clip(path: Path) -> list[Image]:
    with av.open(path) as container:
        step = max(1, round(float(container.streams.video[0].guessed_rate or FPS) / FPS))
        frames = [to_rgb(f) for f in islice(container.decode(video=0), 0, None, step)]
    field = find_field(frames[:: max(1, len(frames) // 16)])
    return [field.crop(frame, SIDE) for frame in frames]
