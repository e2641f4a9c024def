"""`evaluate` on single images, and again after a rater's cell has changed."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.plan import Plan
from benchmarks.report import Line
from benchmarks.timing import CLEARLUMEN, run_once
from benchmarks.waits.lines import waited

IMAGES_PER_PATIENT = 4


def evaluation(images: int, plan: Plan, folder: Path) -> Iterator[Line]:
    paths = [
        shutil.copyfile(still, folder / f"{number}.jpg")
        for number, still in enumerate(plan.inputs.stills(images))
    ]
    random, sheet = Random(0), folder / "raters.csv"
    scores = [[random.randrange(4), random.randrange(4)] for _ in paths]

    def evaluate() -> list[object]:
        rows = (
            f"{path.name},P{number // IMAGES_PER_PATIENT},{anna},{ben}\n"
            for number, (path, (anna, ben)) in enumerate(zip(paths, scores, strict=True))
        )
        sheet.write_text("".join(["file,patient,bbps_anna,bbps_ben\n", *rows]))
        return [*CLEARLUMEN, "evaluate", sheet, "--out", folder / "out"]

    scoring = run_once([*CLEARLUMEN, "score-frames", "--procedure", "colonoscopy", *paths])
    first = run_once(evaluate())
    yield waited(f"`evaluate`, {images:,} images and two raters", first, "`score-frames`", scoring)
    scores[0][0] = 3 - scores[0][0]
    yield waited(
        "The same after one cell has changed", run_once(evaluate()), "the first run", first
    )
