"""Baseline: the papers' networks in float32 torch, as one would first write them.

The weights are random, which does not affect the time. Prints the seconds spent on frames.
"""

import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from benchmarks.programs.plain_frames import COLONOSCOPY_FPS, jpeg_frames
from ml.networks.paper import endoclean, transunet
from ml.networks.predictor import Predictor
from ml.video.pictures.field import Image

BATCH = 4


def read_loop(video: Path) -> Iterator[Image]:
    capture = cv2.VideoCapture(str(video))
    step, count = round(capture.get(cv2.CAP_PROP_FPS) / COLONOSCOPY_FPS), 0
    while (frame := capture.read()[1]) is not None:
        if count % step == 0:
            yield np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        count += 1
    if not count:
        sys.exit(f"OpenCV cannot read {video}.")


@torch.inference_mode()
def time_frames(network: torch.nn.Module, side: int, frames: Iterator[Image]) -> float:
    predictor = Predictor(network).eval()
    predictor(torch.zeros(1, side, side, 3))  # the first call's set-up is start-up
    start = time.perf_counter()
    while batch := [cv2.resize(frame, (side, side)) for frame in islice(frames, BATCH)]:
        predictor(torch.from_numpy(np.stack(batch)))
    return time.perf_counter() - start


if __name__ == "__main__":
    procedure, path, *limit = sys.argv[1:]
    if procedure == "capsule":
        sample = islice(jpeg_frames(Path(path)), int(limit[0]))
        print(time_frames(transunet.TransUNet(False), transunet.INPUT_SIZE, sample))
    else:
        print(time_frames(endoclean.EndoClean(False), endoclean.INPUT_SIZE, read_loop(Path(path))))
