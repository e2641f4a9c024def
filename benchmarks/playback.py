"""How soon a study plays, in Chromium against `clearlumen serve`."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from benchmarks import servers
from benchmarks.inputs import CLIP_S, duration_s
from benchmarks.plan import Plan
from benchmarks.report import Line, Table, Target, seconds
from benchmarks.timing import CLEARLUMEN, BenchmarkError, environment, run_once, system_program
from dicom_node.services.stand_in import StandInPacs

if TYPE_CHECKING:
    from playwright.sync_api import Page

USER, PASSWORD = "benchmark", "a phrase for the timing"
ANALYSIS_PATIENCE_S = 3600
COPIED_FRAMES = 2000
FAR_SHARES = (0.93, 0.41, 0.77)
WATCHED_S = 3
TARGET_S = 2

# Presses Play, after a click on a link to `seekS` if that is given. It counts as playing once
# three frames have followed the first. The page's clock starts with its request.
PLAY = """async ([seekS, watchedS]) => {
    const next = () => new Promise(requestAnimationFrame);
    const shown = () => {
        const screen = document.querySelector(".player-screen[data-frame]:not([hidden])");
        return screen?.textContent.includes("no picture") ? undefined : screen?.dataset.frame;
    };
    const another = async (before = shown()) => {
        const giveUpAt = performance.now() + 120_000;
        while (!shown() || shown() === before) {
            if ((await next()) > giveUpAt) throw new Error("no further frame was shown");
        }
    };
    const start = seekS ? performance.now() : 0;
    if (seekS) {
        const link = document.body.appendChild(document.createElement("button"));
        link.dataset.seekS = seekS;
        link.click();
        await next();
        const playhead = document.querySelector(".player-seek").ariaValueNow;
        if (Math.abs(playhead - seekS) > 1) throw new Error("the playhead did not move");
    }
    await another(seekS ? shown() : null);
    document.querySelector(".player:not(.is-playing) [data-do=play]")?.click();
    for (let n = 0; n < 3; n++) await another();
    const playingAt = performance.now();
    let count = 0;
    for (; performance.now() < playingAt + watchedS * 1000; count++) await another();
    const perS = (1000 * count) / (performance.now() - playingAt || 1);
    document.querySelector(".player.is-playing [data-do=play]")?.click();
    await new Promise((resolve) => setTimeout(resolve, 500));
    return [(playingAt - start) / 1000, perS];
}"""


@dataclass(frozen=True)
class Visit:
    open_s: float
    seek_s: float  # the slowest
    frames_per_s: float


def playback(plan: Plan) -> Table:
    inputs, length = plan.inputs, f"{plan.played_s / 60:g} minutes of 1080p"
    lines = []
    for name, variant in (("MPEG-2", "mpeg2"), ("HEVC", "hevc")):
        video = inputs.lengthened(clip := inputs.variant(variant), plan.played_s)
        copy_s = _copy_s(plan, "-i", clip, "-s", "1280x720") * duration_s(video) / duration_s(clip)
        lines += _lines(plan, f"{name}, {length}", inputs.dicom(video), copy_s)
    capsule = inputs.capsule(frames := plan.played_capsule_frames)
    part_s = _copy_s(plan, "-f", "mjpeg", "-i", capsule, "-frames:v", min(frames, COPIED_FRAMES))
    copy_s = part_s * max(frames / COPIED_FRAMES, 1)
    lines += _lines(plan, f"Capsule, {frames:,} frames", capsule, copy_s)
    direct = inputs.dicom(inputs.lengthened(inputs.colonoscopy(CLIP_S), plan.colonoscopy_s))
    lines += _lines(plan, f"H.264, {plan.colonoscopy_s} s of 1080p, played as stored", direct, None)
    return Table(
        "The study page in headless Chromium, with masks on, which shares the cores with a newly "
        f"started `clearlumen serve`; median of {plan.repeats}. Playing means that three frames "
        f"have followed the first. A seek is the slowest of {len(FAR_SHARES)} to far positions, "
        f"and the rate is over {WATCHED_S} s after the last; a capsule is meant to show 10 frames "
        "a second, and the videos 25. A worker indexes each recording after its analysis; "
        "“no index” opens it without. The baseline is FFmpeg making an H.264 copy for the "
        "browser, timed on a part and scaled to the whole.",
        lines,
    )


def _copy_s(plan: Plan, *source: object) -> float:
    encoding = ["-c:v", "libx264", "-preset", "superfast", "-crf", 21, "-g", 15, "-bf", 0]
    output = ["-pix_fmt", "yuv420p", "-f", "null", "-"]
    return plan.time(["ffmpeg", "-v", "error", *source, *encoding, *output]).wall_s


def _lines(plan: Plan, work: str, recording: Path, copy_s: float | None) -> list[Line]:
    def line(what: str, waits_s: list[float], more: str = "") -> Line:
        wait_s = median(waits_s)
        if copy_s is None:
            return Line(f"{work}: {what}", seconds(wait_s) + more)
        return Line(
            f"{work}: {what}",
            seconds(wait_s) + more,
            baseline=f"the whole copy: {seconds(copy_s)}",
            ratio=f"{copy_s / wait_s:.0f} times as fast",
            targets=[Target(wait_s, "at most", TARGET_S, "s")],
        )

    folder = _analysed(recording)
    unindexed_s = [_open_without_index(folder) for _ in range(plan.repeats)]
    visits = [_visit(folder) for _ in range(plan.repeats)]
    rate = f", then {median(each.frames_per_s for each in visits):.1f} frames a second"
    return [
        line("open", [each.open_s for each in visits]),
        line("seek", [each.seek_s for each in visits], rate),
        line(f"open, no index, {recording.stat().st_size / 1e6:,.0f} MB", unindexed_s),
    ]


def _open_without_index(folder: Path) -> float:
    for survey in folder.glob("home/**/playback/**/*.npz"):
        survey.unlink()
    with _study_page(folder) as page:
        return page.evaluate(PLAY, [None, 0])[0]


def _visit(folder: Path) -> Visit:
    with _study_page(folder) as page:
        open_s, _ = page.evaluate(PLAY, [None, 0])
        length_s = float(page.locator(".player-seek").get_attribute("aria-valuemax") or 0)
        seeks = [
            page.evaluate(PLAY, [share * length_s, WATCHED_S * (share == FAR_SHARES[-1])])
            for share in FAR_SHARES
        ]
    return Visit(open_s, max(wait_s for wait_s, _ in seeks), seeks[-1][1])


@contextmanager
def _study_page(folder: Path) -> Iterator["Page"]:
    from playwright.sync_api import Error, sync_playwright  # only this row needs it

    try:
        with servers.portal(folder) as address, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=system_program("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.goto(address)
            page.get_by_label("User name").fill(USER)
            page.get_by_label("Password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.get_by_role("heading", name="Studies", exact=True).wait_for()
            page.goto(f"{address}studies/1/", wait_until="commit")
            yield page
    except Error as error:
        raise BenchmarkError(f"Chromium: {error.message.splitlines()[0]}") from error


def _analysed(recording: Path) -> Path:
    """A folder with a home that holds this one study. It is kept, like the inputs."""
    folder = recording.with_name(f"home-of-{recording.stem}")
    if folder.exists():
        return folder
    shutil.rmtree(draft := folder.with_name(f"draft-{folder.name}"), ignore_errors=True)
    draft.mkdir()
    with (
        StandInPacs(draft / "pacs", servers.SENDER) as pacs,
        servers.clearlumen(draft, pacs_port=pacs.peer.port) as server,
    ):
        titles = ["-aet", servers.SENDER, "-aec", servers.RECEIVER]
        run_once([system_program("dcmsend"), "-dn", *titles, servers.HOST, server.port, recording])
        if not pacs.wait_for(bool, ANALYSIS_PATIENCE_S):
            raise BenchmarkError(f"{recording.name} was not analysed.")
    add_user = [*map(str, CLEARLUMEN), "user", "add", USER, "--password-stdin"]
    settings = environment(home=draft / "home")
    subprocess.run(add_user, input=PASSWORD.encode(), env=settings, check=True, capture_output=True)
    return draft.rename(folder)
