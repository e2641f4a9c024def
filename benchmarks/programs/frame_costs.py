"""Print what one analysed frame of a video costs one core, in milliseconds, step by step."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np

from clearlumen import load_model
from ml.findings import Procedure
from ml.pipeline.frame_pass import SAMPLES_PER_SECOND
from ml.video.pictures.field import find_field
from ml.video.recording import video_file
from ml.video.video_reader import open_reader

COLONOSCOPY = Procedure.COLONOSCOPY


def frame_costs(path: Path) -> dict[str, float]:
    model, reader = load_model(), open_reader(video_file(path))
    field = find_field(reader.check())
    side, size = model.input_size(COLONOSCOPY), model.batch_size
    start = time.process_time()
    pieces = reader.pieces(field, side, SAMPLES_PER_SECOND[COLONOSCOPY], size)
    pictures = [each.picture for piece in pieces for each in piece if each.picture is not None]
    spent_s: dict[str, float] = {"decoding": time.process_time() - start}
    for procedure in Procedure:
        model.run(procedure, np.stack(pictures[:size]))
        start = time.process_time()
        for first in range(0, len(pictures), size):
            model.run(procedure, np.stack(pictures[first : first + size]))
        spent_s[procedure] = time.process_time() - start
    return {name: 1000 * each / len(pictures) for name, each in spent_s.items()}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps(frame_costs(Path(sys.argv[1]))))
