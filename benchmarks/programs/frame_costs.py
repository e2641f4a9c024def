"""Print what one analysed frame of a video costs one core, in milliseconds, step by step."""

import json
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from clearlumen import load_model
from ml.findings import Procedure
from ml.pipeline.frame_pass import SAMPLES_PER_SECOND
from ml.runtime.onnx_runner import OnnxRunner
from ml.runtime.runner import Runner
from ml.video.pictures.field import find_field
from ml.video.recording import video_file
from ml.video.video_reader import open_reader

COLONOSCOPY = Procedure.COLONOSCOPY


def frame_costs(path: Path) -> dict[str, float]:
    model, reader = load_model(), open_reader(video_file(path))
    field, entry = find_field(reader.check()), model.bundle.network(COLONOSCOPY)
    side, size = entry.input_size, model.batch_size
    start = time.process_time()
    pieces = reader.pieces(field, side, SAMPLES_PER_SECOND[COLONOSCOPY], size)
    pictures = [each.picture for piece in pieces for each in piece if each.picture is not None]
    spent_s = {"decoding": time.process_time() - start, "network": 0.0, "float32": 0.0}
    runners: dict[str, Runner] = {
        "network": partial(model.run, COLONOSCOPY),
        "float32": OnnxRunner(model.bundle.folder / entry.graph),
    }
    for name, run in runners.items():
        run(np.stack(pictures[:size]))
        start = time.process_time()
        for first in range(0, len(pictures), size):
            run(np.stack(pictures[first : first + size]))
        spent_s[name] = time.process_time() - start
    return {name: 1000 * each / len(pictures) for name, each in spent_s.items()}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps(frame_costs(Path(sys.argv[1]))))
