"""Score one recording as the product does, and plainly, then print how the answers differ."""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.inputs import CAPSULE_FPS
from benchmarks.programs.plain_frames import COLONOSCOPY_FPS, jpeg_frames, video_frames
from clearlumen import load_model
from clearlumen.examination import analyse_file
from ml.bundles.bundle import Bundle
from ml.findings import Findings, Procedure
from ml.pipeline.frame_scores import FrameScore, score_pictures
from ml.pipeline.motion import MotionTracker, thumbnail
from ml.runtime.model import Model
from ml.runtime.runner import Outputs
from ml.runtime.torch_runner import TorchRunner
from ml.scoring.capsule.curve import bands
from ml.scoring.tracks import score_track
from ml.track import Track
from ml.video.pictures.field import Image, find_field
from ml.video.pictures.picture import masked
from ml.video.sampling import spread

BATCH = 8


class Float32Model(Model):
    def __init__(self, bundle: Bundle, procedure: Procedure) -> None:
        super().__init__(bundle, "cpu")
        self._torch = TorchRunner(bundle, procedure, "cpu")

    def run(self, procedure: Procedure, pictures: NDArray[np.uint8]) -> Outputs:
        return self._torch(pictures)


def plain_scores(
    path: Path, procedure: Procedure, bundle: Bundle
) -> Iterator[tuple[FrameScore, Image]]:
    def read(keys_only: bool) -> Iterator[Image]:
        return (
            jpeg_frames(path) if procedure is Procedure.CAPSULE else video_frames(path, keys_only)
        )

    previews = set(spread(sum(1 for _ in read(True))))
    field = find_field([frame for index, frame in enumerate(read(True)) if index in previews])
    model = Float32Model(bundle, procedure)
    side = model.input_size(procedure)

    def shrink(frame: Image) -> Image:
        left, top, right, bottom = field.pixel_box(*frame.shape[:2])
        box = frame[top:bottom, left:right]
        return np.asarray(cv2.resize(box, (side, side), interpolation=cv2.INTER_AREA))

    inside = field.inside(side, side)
    pictures = (masked(shrink(frame), inside) for frame in read(False))
    while batch := list(islice(pictures, BATCH)):
        pixels = [picture.pixels for picture in batch]
        yield from zip(score_pictures(batch, model, procedure), pixels, strict=True)


def plain_track(path: Path, procedure: Procedure, bundle: Bundle) -> Track:
    names = ("usable", "visibility", "bbps", "site", "region", "bowel", "therapy", "motion")
    tracker = MotionTracker()
    rows = [
        [*(getattr(score, name) for name in names[:-1]), tracker.follow(thumbnail(pixels))]
        for score, pixels in plain_scores(path, procedure, bundle)
    ]
    rate = CAPSULE_FPS if procedure is Procedure.CAPSULE else COLONOSCOPY_FPS
    return Track(
        time_s=np.arange(len(rows)) / rate,
        span_s=np.full(len(rows), 1 / rate, np.float32),
        recording=np.zeros(len(rows), np.int32),
        frame_number=np.zeros(len(rows), np.int32),  # scoring does not use it
        **dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)),
    )


def compare_frames(tuned: Track, plain: Track, procedure: Procedure) -> dict[str, float]:
    """Each evenly sampled frame is paired with the product's nearest one."""
    nearest = np.searchsorted((tuned.time_s[1:] + tuned.time_s[:-1]) / 2, plain.time_s)
    ours, theirs = (
        bands(track.visibility) if procedure is Procedure.CAPSULE else track.scores
        for track in (tuned, plain)
    )
    return {
        "frames": len(plain),
        "largest_offset_s": float(np.abs(tuned.time_s[nearest] - plain.time_s).max()),
        "equal_scores": float(np.mean(ours[nearest] == theirs)),
        "equal_usable": float(np.mean(tuned.usable[nearest] == plain.usable)),
        "visibility_difference": float(np.abs(tuned.visibility[nearest] - plain.visibility).mean()),
    }


def summary(findings: Findings) -> dict[str, str]:
    if findings.procedure is Procedure.CAPSULE:
        scores = [findings.score, *findings.clips]
    else:
        scores = [findings.score, *(segment.score for segment in findings.segments.values())]
    return {
        "verdict": findings.verdict,
        "scores": ", ".join("-" if n is None else str(n) for n in scores),
    }


def compare(path: Path, procedure: Procedure) -> dict[str, Any]:
    model = load_model()
    tuned = analyse_file(path, model, procedure, evidence=True)
    plain = plain_track(path, procedure, model.bundle)
    return compare_frames(tuned.track, plain, procedure) | {
        "tuned": summary(tuned.findings),
        "plain": summary(score_track(plain, procedure, model.bundle)),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)  # nothing is timed, and its threads crawl on a busy machine
    print(json.dumps(compare(Path(sys.argv[2]), Procedure(sys.argv[1]))))
