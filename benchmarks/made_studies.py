"""Verdicts on recordings strung together from real frames that training never saw.

    python -m benchmarks.made_studies [--split test] [--each 20] [--bundle DIR]

The pictures are real. Their order and motion are not, so this tests the path from frames to a
verdict, and says nothing of accuracy on whole procedures. Needs ../shared.
"""

import argparse
import runpy
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator
from statsmodels.stats.proportion import proportion_confint

from ml.analysis import analyse
from ml.anatomy import Region, Site
from ml.findings import ADEQUATE_SCORE, Verdict
from ml.runtime.bundle import load_bundle
from ml.runtime.model import load_model
from ml.training.datasets.frame import LabelledFrame
from ml.training.datasets.reading import read_frames
from ml.video.recording import video_file

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
STILL_S = 2
WIDTH, HEIGHT, FPS = 640, 360, 2
STUDIES = {  # each scene is a kind of frame and its seconds
    "clean, withdrawal only": [("cecum", 16), ("clean", 120)],
    "clean, after a dirty insertion": [("dirty", 20), ("clean", 30), ("cecum", 16), ("clean", 120)],
    "dirty right colon": [("cecum", 16), ("dirty", 20), ("clean", 100)],
    "dirty transverse colon": [("cecum", 16), ("clean", 20), ("dirty", 40), ("clean", 60)],
    "dirty left colon": [("cecum", 16), ("clean", 60), ("dirty", 60)],
    "clean, no cecum": [("clean", 136)],
    "clean, no cecum, neighbouring frames in order": [("clean in order", 136)],
    "gastroscopy": [("upper", 40)],
}
IN_ORDER = " in order"
OUTCOMES = [*Verdict, "skipped"]
Stills = dict[str | None, list[Path]]


def kind_of(frame: LabelledFrame) -> str | None:
    if frame.site is Site.UPPER_GI:
        return "upper"
    if not frame.bbps or not frame.regions or not frame.usable:
        return None
    dirty = max(frame.bbps) < ADEQUATE_SCORE
    if Region.CECUM in frame.regions:
        return None if dirty else "cecum"
    return "dirty" if dirty else "clean"


def scene(folder: Path, kind: str, seconds: int, stills: Stills, random: Generator) -> str:
    """No still repeats until all have been shown. In order, mistakes come in runs, as in life."""
    paths = sorted(stills[kind.removesuffix(IN_ORDER)])
    rolled = np.roll(np.arange(len(paths)), random.integers(len(paths)))
    order = rolled if kind.endswith(IN_ORDER) else random.permutation(rolled)
    folder.mkdir()
    for number, index in enumerate(order[: seconds // STILL_S]):
        (folder / f"{number:04}{paths[index].suffix}").symlink_to(paths[index])
    return f"{folder}/*:{seconds}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--each", type=int, default=20, help="studies of each kind")
    parser.add_argument("--bundle", type=Path)
    options = parser.parse_args()

    sys.path.append(str(SHARED / "tools"))
    write_colonoscopy = runpy.run_path(str(SHARED / "tools" / "make_study.py"))["write_colonoscopy"]
    stills: Stills = {}
    for frame in read_frames(ROOT / "labels", images=SHARED / "data"):
        if frame.split == options.split:
            stills.setdefault(kind_of(frame), []).append(frame.path.resolve())
    print("Frames:", ", ".join(f"{len(paths)} {kind}" for kind, paths in stills.items() if kind))

    model, random = load_model(load_bundle(options.bundle)), np.random.default_rng(0)
    print(f"| study | {' | '.join(OUTCOMES)} | adequate, 95% interval |\n{'| --- ' * 6}|")
    for name, scenes in STUDIES.items():
        outcomes: Counter[str] = Counter()
        for _ in range(options.each):
            with TemporaryDirectory() as folder:
                specs = [
                    scene(Path(folder, str(number)), kind, seconds, stills, random)
                    for number, (kind, seconds) in enumerate(scenes)
                ]
                write_colonoscopy(specs, video := Path(folder, "study.mp4"), WIDTH, HEIGHT, FPS)
                findings = analyse([video_file(video)], model).findings
            outcomes["skipped" if findings.skip_reason else findings.verdict] += 1
        low, high = proportion_confint(outcomes[Verdict.ADEQUATE], options.each, method="wilson")
        counts = " | ".join(str(outcomes[outcome]) for outcome in OUTCOMES)
        print(f"| {name} | {counts} | {low:.0%} to {high:.0%} |", flush=True)


if __name__ == "__main__":
    main()
