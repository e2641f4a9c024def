"""The rows that time `clearlumen analyze` and its neighbours."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import CLIP_S, SD_CODECS, duration_s
from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target, not_measured, seconds, speed_up
from benchmarks.same_answer import agreement
from benchmarks.timing import CLEARLUMEN, BenchmarkError, Run, helper, run_once

FFMPEG = "`ffmpeg -f null`"
COPIED = f"transcoded from a {CLIP_S} s recording with a fast preset, then looped by stream copy"
FORMATS = {
    "mpeg2": "1080p MPEG-2",
    "hevc": "1080p HEVC",
    "interlaced": "720x576 interlaced MPEG-2",
    "60fps": "1080p H.264 at 60 frames a second",
    "4k": "4K H.264",
}
MEMORY_LIMIT_MB = 1000
FLAT_MEMORY = 1.2  # the growth that still counts as flat, at ten times the length
TABLE_CLIP_S, LOOPED_CLIPS = 10, 20


def colonoscopy(plan: Plan) -> Table:
    video = plan.inputs.colonoscopy(plan.colonoscopy_s)
    ours, work = plan.analyze(plan.inputs.dicom(video)), _label("1080p H.264", video)
    paper = run_once(helper("programs.plain_torch", "colonoscopy", video))
    return Table(
        "`clearlumen analyze` on a DICOM object made by `make_study.py`. The baselines read the "
        "same stream as MP4. The `paper` networks see 5 frames a second, in batches of 4.",
        [
            speed_up(work, ours, "`paper` networks in float32 torch behind OpenCV", paper, 8),
            speed_up(work, ours, FFMPEG, plan.ffmpeg(video), 1),
        ],
    )


def no_b_frames(plan: Plan) -> Table:
    inputs = plan.inputs
    video = inputs.lengthened(inputs.variant("no-b-frames"), plan.colonoscopy_s)
    ours, ffmpeg = plan.analyze(inputs.dicom(video)), plan.ffmpeg(video)
    line = speed_up(_label("1080p H.264, no B-frames", video), ours, FFMPEG, ffmpeg, None)
    slower = Target(ours.wall_s / ffmpeg.wall_s, "at most", 1.25, "times as long")
    line = replace(line, ratio=f"{slower.measured:.2f} times as long", targets=[slower])
    return Table(f"As DICOM. The stream is {COPIED}.", [line])


def capsule(plan: Plan) -> Table:
    count, sample = plan.capsule_frames, plan.transunet_frames
    path = plan.inputs.capsule(count)
    ours, part = (
        plan.analyze(path),
        run_once(helper("programs.plain_torch", "capsule", path, sample)),
    )
    stretch = 1 + float(part.output) * (count / sample - 1) / part.wall_s
    whole = Run(part.wall_s * stretch, part.cpu_s * stretch, part.peak_mb)
    name = "TransUNet in float32 torch, extrapolated"
    return Table(
        f"Multi-frame JPEG of 336 x 336 pixels, no two frames alike. TransUNet ran on the first "
        f"{sample}, at {sample / float(part.output):.1f} a second: its time is its start-up plus "
        "that rate.",
        [speed_up(f"{count:,} capsule frames", ours, name, whole, 370)],
    )


def standard_definition(plan: Plan) -> Table:
    lines = []
    for codec in SD_CODECS:
        video = plan.inputs.standard_definition(codec, plan.colonoscopy_s)
        name = f"720x576 {codec}"
        costs_ms = json.loads(run_once(helper("programs.frame_costs", video)).output)
        network = Line(
            f"{name}: the network",
            f"{costs_ms['colonoscopy']:.2f} ms",
            baseline=f"the 8-bit graph that capsules use: {costs_ms['capsule']:.2f} ms",
            ratio=f"{costs_ms['colonoscopy'] / costs_ms['capsule']:.2f} times as long",
        )
        decoding = Line(f"{name}: decoding and scaling", f"{costs_ms['decoding']:.2f} ms")
        lines += [_beside_ffmpeg(plan, name, video), network, decoding]
    return Table(
        "No two frames are alike. Milliseconds are of one core, for each frame that is analysed.",
        lines,
    )


def table(plan: Plan) -> Table:
    video = plan.inputs.standard_definition("H.264", plan.colonoscopy_s)
    clips = plan.inputs.clips(video, plan.clips, TABLE_CLIP_S)
    with TemporaryDirectory() as folder:  # a table that is kept would be resumed
        sheet = Path(folder, "scores.csv")
        ours = run_once([*CLEARLUMEN, "analyze", clips[0].parent, "--table", sheet])
        if len(sheet.read_text("utf-8").splitlines()) != len(clips) + 1:
            raise BenchmarkError("The table lacks some of the clips.")
    some = clips[:: max(1, len(clips) // LOOPED_CLIPS)]
    runs = [run_once([*CLEARLUMEN, "analyze", clip, "--json"]) for clip in some]
    stretch = len(clips) / len(some)
    wall_s, cpu_s = sum(run.wall_s for run in runs), sum(run.cpu_s for run in runs)
    loop = Run(wall_s * stretch, cpu_s * stretch, max(run.peak_mb for run in runs))
    work = f"{len(clips)} clips of {TABLE_CLIP_S} s, 720x576 H.264"
    return Table(
        f"`clearlumen analyze FOLDER --table`. The loop ran on {len(some)} evenly spread clips.",
        [speed_up(work, ours, "one process for each, extrapolated", loop, 3)],
    )


def wide(plan: Plan) -> Table:
    inputs = plan.inputs
    videos = {
        name: inputs.lengthened(inputs.variant(key), plan.variant_s)
        for key, name in FORMATS.items()
    }
    videos["1080p H.264"] = inputs.variant("5s")
    lines = [_beside_ffmpeg(plan, name, video) for name, video in videos.items()]
    return Table(
        f"Plain video files, each {COPIED}. The 4K one is enlarged from 1080p, the one "
        "at 60 frames a second is sped up, and the 5 s one is only cut.",
        [*lines, *_lengths(plan), *_commands(plan)],
    )


def gpu(plan: Plan) -> Table:
    probe = "from ml.runtime.model import choose_device; print(choose_device('auto'))"
    if run_once([sys.executable, "-c", probe]).output.strip() != "cuda":
        return not_measured("there is no CUDA device.")
    inputs = plan.inputs
    video = inputs.lengthened(inputs.colonoscopy(CLIP_S), plan.gpu_colonoscopy_s)
    frames = plan.gpu_capsule_frames

    def timed(work: str, path: Path, limit_s: float) -> Line:
        run = plan.analyze(path, device="cuda")
        target = Target(run.wall_s, "at most", limit_s, "s on an H100")
        return Line(work, seconds(run.wall_s), run, targets=[target])

    return Table(
        f"With `CLEARLUMEN_DEVICE=cuda`. The video is a {CLIP_S}-second recording looped by stream "
        "copy. Answers are compared with float32 torch on the CPU.",
        [
            timed(_label("1080p H.264", video), inputs.dicom(video), 15),
            timed(f"{frames:,} capsule frames", inputs.capsule(frames), 10),
            *agreement(plan, "cuda"),
        ],
    )


def _lengths(plan: Plan) -> list[Line]:
    clip, name = plan.inputs.variant("576p"), "720x576 H.264"
    short, long = (plan.inputs.lengthened(clip, plan.long_s // share) for share in (10, 1))
    first, run = _beside_ffmpeg(plan, name, short), plan.analyze(long)
    assert first.run
    growth = run.peak_mb / first.run.peak_mb
    second = Line(
        _label(name, long),
        seconds(run.wall_s),
        run,
        f"a tenth of the length: {seconds(first.run.wall_s)}, {first.run.peak_mb:,.0f} MB",
        first.run,
        f"{growth:.2f} times the memory",
        [_memory(run), Target(growth, "at most", FLAT_MEMORY, "times the memory")],
    )
    return [first, second]


def _commands(plan: Plan) -> list[Line]:
    lines = []
    for count in (1, plan.stills):
        options = ["--procedure", "colonoscopy", "--json"]
        run = plan.time([*CLEARLUMEN, "score-frames", *options, *plan.inputs.stills(count)])
        work = f"`score-frames`, {count:,} JPEG file{'s' * (count > 1)}"
        lines.append(Line(work, seconds(run.wall_s), run, targets=[_memory(run)]))
    run = plan.time([*CLEARLUMEN, "--help"])
    quick = Target(run.wall_s, "under", 0.5, "s")
    return [*lines, Line("`clearlumen --help`", seconds(run.wall_s), run, targets=[quick])]


def _beside_ffmpeg(plan: Plan, name: str, video: Path) -> Line:
    run = plan.analyze(video)
    line = speed_up(_label(name, video), run, FFMPEG, plan.ffmpeg(video), None)
    return replace(line, targets=[_memory(run)])


def _memory(run: Run) -> Target:
    return Target(run.peak_mb, "under", MEMORY_LIMIT_MB, "MB")


def _label(name: str, video: Path) -> str:
    length_s = duration_s(video)
    return f"{name}, {length_s:.0f} s" if length_s < 120 else f"{name}, {length_s / 60:.0f} min"
