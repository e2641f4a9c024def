"""The row which shows that speed does not change the answer."""

import json
from pathlib import Path

from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target
from benchmarks.timing import helper, run_once


def same_answer(plan: Plan) -> Table:
    return Table(
        "The product's path against the same weights in float32 torch, on evenly sampled frames "
        "from a full decode, shrunk from RGB with OpenCV. Frames are paired by time. A capsule "
        "frame's score is its CC-Clear band.",
        agreement(plan, "cpu"),
    )


def agreement(plan: Plan, device: str) -> list[Line]:
    inputs = plan.inputs
    video = inputs.dicom(inputs.colonoscopy(plan.colonoscopy_s))
    capsule = inputs.capsule(plan.compared_capsule_frames)
    return [
        *_lines("colonoscopy", video, "segment scores", device),
        *_lines("capsule", capsule, "overall and clip scores", device),
    ]


def _lines(procedure: str, path: Path, scores: str, device: str) -> list[Line]:
    found = json.loads(run_once(helper("programs.answers", procedure, path), device=device).output)
    name = procedure.capitalize()

    def equal(what: str, key: str) -> Line:
        tuned, plain = found["tuned"][key], found["plain"][key]
        same = Target(int(tuned != plain), "at most", 0, "differences")
        return Line(f"{name}: {what}", tuned, baseline=plain, targets=[same])

    share, difference = 100 * found["equal_scores"], found["visibility_difference"]
    return [
        equal("verdict", "verdict"),
        equal(scores, "scores"),
        Line(
            f"{name}: equal frame scores",
            f"{share:.1f}% of {found['frames']:,}",
            targets=[Target(share, "at least", 97, "%")],
        ),
        Line(
            f"{name}: mean absolute visibility difference",
            f"{difference:.4f}",
            targets=[Target(difference, "under", 0.01, "")],
        ),
        Line(f"{name}: equal on whether a frame is usable", f"{found['equal_usable']:.1%}"),
        Line(f"{name}: largest time between paired frames", f"{found['largest_offset_s']:.2f} s"),
    ]
