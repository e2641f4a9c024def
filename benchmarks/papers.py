"""Make the small inputs of the runs in docs/reference/papers.md, from labels/ and its pictures.

python benchmarks/papers.py IMAGES OUT
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import av
import numpy as np

from ml.datasets.reading import read_frames
from ml.findings import Procedure
from ml.scoring.capsule.curve import bands
from ml.video.pictures.field import resize
from ml.video.pictures.images import read_image

LABELS = Path(__file__).parents[1] / "labels"
# Frames in each split: of each class for colonoscopy, and in all for capsule.
QUOTAS = {
    Procedure.COLONOSCOPY: {"train": 40, "validation": 10, "test": 12},
    Procedure.CAPSULE: {"train": 200, "validation": 16, "test": 24},
}
CLIPS, FRAMES_PER_CLIP, CLIP_SIDE = 52, 12, 256
RATER_BIASES = {"strict": -0.04, "neutral": 0.0, "lenient": 0.04}
RATER_NOISE = 0.04
Rows = list[dict[str, str]]


def read_rows(path: Path) -> Rows:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: Rows) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def class_of(row: dict[str, str], patched: set[str]) -> str:
    """Empty for a frame that the run leaves out."""
    if row["procedure"] == Procedure.CAPSULE:
        return "patches" if row["sha256"] in patched else ""
    if row["site"] != "lower-gi":
        return ""
    if row["usable"] == "no":
        return "unusable"
    return "cecum" if row["region"] == "cecum" else row["bbps"]


def write_subset(procedure: Procedure, out: Path) -> None:
    frames, patches = (read_rows(LABELS / name) for name in ("frames.csv", "patches.csv"))
    patched = {row["sha256"] for row in patches}
    taken: Counter[tuple[str, str]] = Counter()
    chosen = {}
    for row in sorted(frames, key=lambda row: row["sha256"]):
        split, label = row["split"], class_of(row, patched)
        if row["procedure"] == procedure and label and row["sha256"] not in chosen:
            taken[split, label] += 1
            if taken[split, label] <= QUOTAS[procedure][split]:
                chosen[row["sha256"]] = row
    write_rows(out / "frames.csv", list(chosen.values()))
    if procedure is Procedure.CAPSULE:
        write_rows(out / "patches.csv", [row for row in patches if row["sha256"] in chosen])


def write_clips(images: Path, out: Path) -> None:
    """Clips strung together from held-out frames. No person scored them: each simulated rater
    applies the CC-Clear thresholds to the model-labelled visibility, with a bias and noise."""
    frames = [
        (frame.path, 1 - frame.hidden_share)
        for frame in read_frames(LABELS, images=images)
        if frame.procedure is Procedure.CAPSULE
        and frame.split == "test"
        and frame.hidden_share is not None
    ]
    visible = np.array([share for _, share in frames])
    random, rows = np.random.default_rng(0), []
    out.mkdir(parents=True, exist_ok=True)
    for number, level in enumerate(np.linspace(0.3, 1.05, CLIPS)):
        nearness = np.exp(-np.abs(visible - level) / 0.08)
        picked = random.choice(len(frames), FRAMES_PER_CLIP, p=nearness / nearness.sum())
        write_video(out / f"{number}.mp4", [frames[index][0] for index in picked])
        row = {"file": f"{number}.mp4", "label_kind": "model-labelled"}
        for name, bias in RATER_BIASES.items():
            seen = visible[picked].mean() + random.normal(bias, RATER_NOISE)
            row[f"{name} score"] = str(bands(seen))
        rows.append(row)
    write_rows(out / "ratings.csv", rows)


def write_video(path: Path, pictures: list[Path]) -> None:
    with av.open(path, "w") as video:
        stream = video.add_stream(
            "mpeg4", rate=1, width=CLIP_SIDE, height=CLIP_SIDE, bit_rate=10**6
        )
        for picture in pictures:
            pixels = resize(read_image(picture), CLIP_SIDE, CLIP_SIDE)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        video.mux(stream.encode())


if __name__ == "__main__":
    images, out = map(Path, sys.argv[1:])
    for procedure in Procedure:
        write_subset(procedure, out / procedure)
    write_clips(images, out / "clips")
