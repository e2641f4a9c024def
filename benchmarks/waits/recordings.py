"""The waits that grow with a recording: its upload, its review, its export and its backup."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.inputs import CLIP_S, duration_s
from benchmarks.plan import Plan
from benchmarks.report import Line
from benchmarks.timing import CLEARLUMEN, BenchmarkError, run_once
from benchmarks.waits.backups import backup_and_restore
from benchmarks.waits.lines import waited
from benchmarks.waits.portal import Portal, signed_in

BROWSER_CONNECTIONS = 6
PLAIN_EXPORT = "-vf fps=5,scale=720:-2 -c:v libx264 -preset superfast -f null -"
PATIENT = {"family_name": "Synthetic", "procedure": "colonoscopy"}


def uploads(plan: Plan, folder: Path) -> Iterator[Line]:
    clip, patients = plan.inputs.colonoscopy(CLIP_S), map(str, count(1))
    length_s = round(CLIP_S * plan.received_mb * 1e6 / clip.stat().st_size)
    with signed_in(folder, "--only", "portal", "--only", "delivery") as portal:
        _by_page(portal, plan.inputs.variant("5s"), next(patients))  # so that the code is loaded
        for video in (clip, plan.inputs.lengthened(clip, length_s)):
            disk = run_once(["dd", f"if={video}", f"of={folder}/copy", "bs=1M", "conv=fsync"])
            for way, send in (("the page", _by_page), ("the API", _by_api)):
                run = portal.time(partial(send, portal, video, next(patients)))
                work = f"Upload {video.stat().st_size / 1e6:.0f} MB by {way}, until it is filed"
                yield waited(work, run, "`dd conv=fsync`", disk)
    yield from backup_and_restore("those uploads", folder)


def reviews(plan: Plan, folder: Path) -> Iterator[Line]:
    clip = plan.inputs.colonoscopy(CLIP_S)
    with signed_in(folder) as portal:
        for number, length_s in enumerate(plan.reviewed_s):
            video = plan.inputs.lengthened(clip, length_s)
            study = _by_page(portal, video, str(number))
            portal.wait_for(f"/api/v1/studies/{study}", "verdict")
            yield from _review(portal, study, duration_s(video))
            if number == 0:
                yield from _exports(plan, video, folder)


def _by_page(portal: Portal, video: Path, patient_id: str) -> int:
    [part_size] = map(int, re.findall(r'data-part-size="(\d+)"', portal.ask("/upload/").text))
    size = video.stat().st_size
    form = PATIENT | {"patient_id": patient_id, "plain": "", "name": video.name, "size": size}
    parts = portal.ask("/upload/begin/", "POST", data=form).json()["parts"]
    with video.open("rb") as file:
        for offset in range(0, size, part_size):
            portal.ask(f"{parts}{offset}", "PUT", data=file.read(part_size))
    return int(portal.wait_for(f"/api/v1/uploads/{parts.split('/')[2]}", "study_id"))


def _by_api(portal: Portal, video: Path, patient_id: str) -> int:
    upload = portal.send_file("/api/v1/uploads", video, PATIENT | {"patient_id": patient_id})
    return int(portal.wait_for(f"/api/v1/uploads/{upload['id']}", "study_id"))


def _review(portal: Portal, study: int, length_s: float) -> Iterator[Line]:
    address, form = f"/studies/{study}/", dict[str, str]()
    pictures: list[str] = []

    def open_page() -> None:
        page = portal.ask(address).text
        form.update(re.findall(r'name="(stamp|seen|page)" value="(\w+)"', page))
        pictures.extend(re.findall(r'src="(/results/[^"]+)"', page))

    def show_pictures() -> None:
        with ThreadPoolExecutor(BROWSER_CONNECTIONS) as connections:
            if not list(connections.map(portal.ask, pictures)):
                raise BenchmarkError("The study's page shows no picture.")

    def correct() -> None:
        for place, segment in enumerate(("right", "transverse", "left")):
            form[f"start_{segment}"] = f"{length_s * (place + 0.1) / 3:.1f}"
        answer = portal.ask(f"{address}correct/", "POST", data=form).json()
        form.update(stamp=answer["stamp"], seen=answer["seen"])

    def sign() -> None:
        if "Signed: " not in portal.ask(f"{address}sign/", "POST", data=form).text:
            raise BenchmarkError("The study was not signed.")

    steps = {
        "Open a study": open_page,
        "Show its evidence pictures": show_pictures,
        "Move its landmarks": correct,
        "Sign it": sign,
        "Download its PDF": lambda: portal.ask(f"{address}report-1.pdf"),
    }
    for work, step in steps.items():
        yield waited(f"{work}, {length_s:.0f} s of video", portal.time(step))


def _exports(plan: Plan, video: Path, folder: Path) -> Iterator[Line]:
    def export(name: str, *options: str) -> list[object]:
        return [*CLEARLUMEN, "export-labels", folder / name, *options]

    home, work = folder / "home", f"`export-labels`, {duration_s(video):.0f} s of 1080p"
    plain = plan.time(["ffmpeg", "-v", "error", "-i", video, *PLAIN_EXPORT.split()])
    filmed = run_once(export("videos"), home=home)
    if not any(folder.glob("videos/videos/*.mp4")):
        raise BenchmarkError("The export holds no video.")
    yield waited(work, filmed, "FFmpeg, which blanks no text", plain)
    yield waited(f"{work}, `--no-videos`", run_once(export("frames", "--no-videos"), home=home))
