"""The recordings that are timed. Each is made once, and kept in the work folder."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import av
import click
import cv2
import numpy as np
from pydicom import dcmread, encaps, uid

from benchmarks.programs.plain_frames import jpeg_frames
from benchmarks.timing import BenchmarkError

# Stills under the data folder, and their share of the time: cecum first, and some stool.
COLON_SCENES = {
    "colon/by-class/cecum/*": 1 / 6,
    "colon/nerthus/1/*": 1 / 6,
    "colon/by-class/bbps-0-1/*": 1 / 6,
    "colon/nerthus/2/*": 1 / 6,
    "colon/by-class/colon-clear/*": 2 / 6,
}
CAPSULE_SCENES = {"capsule/pillcam-colon2/*": 1 / 2, "capsule/kvasir-capsule/unlabelled/*": 1 / 2}
CAPSULE_FPS = 4
CLIP_S = 12

_H264 = "-c:v libx264 -profile:v high -preset"
# FFmpeg's options for a copy of the clip. Bit rates are 0.2 bits a pixel, or usual for the codec.
VARIANTS = {
    "no-b-frames": f"{_H264} veryfast -level 4.1 -g 25 -b:v 10M -bf 0",
    "mpeg2": "-c:v mpeg2video -g 12 -bf 2 -b:v 20M -f mpegts",
    "hevc": "-c:v libx265 -preset ultrafast -g 25 -b:v 6M -x265-params log-level=error",
    "interlaced": "-vf scale=720:576,setfield=tff -flags +ildct+ilme -c:v mpeg2video -g 12 -bf 2 "
    "-b:v 6M -f mpegts",
    # Played faster, so that no frame is a cheap repeat of the last.
    "60fps": f"-vf setpts=N/60/TB -r 60 {_H264} superfast -level 4.2 -g 60 -b:v 25M",
    "4k": f"-t 4 -vf scale=3840:2160 {_H264} superfast -g 25 -b:v 41M",
    "576p": f"-vf scale=720:576 {_H264} veryfast -level 4.1 -g 25 -b:v 2M",
    "5s": "-t 5 -c copy",
}
_SD = "-vf scale=720:576,noise=alls=3:allf=t"
SD_CODECS = {
    "H.264": f"{_SD} {_H264} veryfast -level 4.1 -g 25 -b:v 2M",
    "MPEG-2": f"{_SD} -c:v mpeg2video -g 12 -bf 2 -b:v 6M -f mpegts",
}


@dataclass(frozen=True)
class Inputs:
    work: Path
    shared: Path  # holds tools/make_study.py, tools/wrap_video.py and data/

    def colonoscopy(self, seconds: int) -> Path:
        """1080p H.264 at 25 frames a second, as MP4."""
        name = f"colonoscopy-{seconds}s.mp4"
        return self._kept(name, lambda to: self._study("colonoscopy", to, COLON_SCENES, seconds))

    def capsule(self, frames: int) -> Path:
        """Multi-frame JPEG of 336 x 336 pixels, as DICOM. No two frames are alike."""

        def make(target: Path) -> None:
            self._study("capsule", target, CAPSULE_SCENES, frames / CAPSULE_FPS)
            _turn_each_frame(target)

        return self._kept(f"capsule-turning-{frames}.dcm", make)

    def standard_definition(self, codec: str, seconds: int) -> Path:
        """720x576, with fresh noise in each frame, so that no two are alike."""
        name = f"sd-{seconds}s-{codec}"
        return self._transcoded(name, lambda: self.colonoscopy(seconds), SD_CODECS[codec])

    def clips(self, video: Path, count: int, seconds: int) -> list[Path]:
        """Cut by stream copy, from evenly spread starts. They fill a folder of their own."""

        def cut(folder: Path) -> None:
            folder.mkdir(exist_ok=True)
            for number, start_s in enumerate(np.linspace(0, duration_s(video) - seconds, count)):
                span = ["-ss", str(int(start_s)), "-t", str(seconds)]
                _ffmpeg(*span, "-i", video, "-c", "copy", folder / f"{number:03}{video.suffix}")

        return sorted(self._kept(f"{video.stem}-{count}-clips", cut).iterdir())

    def capsule_images(self, frames: int, parts: int) -> list[Path]:
        """The frames of that recording, one to a file, in folders of equal size."""
        name = f"capsule-images-{frames}-in-{parts}"
        kept = self._kept(name, lambda target: _split(self.capsule(frames), target, parts))
        return [kept / str(part) for part in range(parts)]

    def variant(self, name: str) -> Path:
        return self._transcoded(name, lambda: self.colonoscopy(CLIP_S), VARIANTS[name])

    def lengthened(self, video: Path, seconds: int) -> Path:
        """Repeated whole by stream copy, as often as comes nearest to that length."""
        times = max(1, round(seconds / duration_s(video)))
        name = f"{video.stem}-x{times}{video.suffix}"
        return self._kept(name, lambda target: _repeat(video, target, times))

    def dicom(self, video: Path) -> Path:
        return self._kept(f"{video.stem}.dcm", lambda to: self._tool("wrap_video.py", video, to))

    def stills(self, count: int) -> list[Path]:
        found = sorted((self.shared / "data/colon").glob("*/*.jpg"))
        if not found:
            raise BenchmarkError(f"{self.shared / 'data/colon'} holds no pictures.")
        return list(islice(cycle(found), count))

    def _study(self, procedure: str, to: Path, scenes: dict[str, float], seconds: float) -> None:
        data = self.shared / "data"
        specs = [f"{data / stills}:{share * seconds}" for stills, share in scenes.items()]
        self._tool("make_study.py", procedure, to, *specs)

    def _transcoded(self, name: str, source: Callable[[], Path], options: str) -> Path:
        name += ".ts" if "mpegts" in options else ".mp4"
        return self._kept(name, lambda to: _ffmpeg("-i", source(), *options.split(), to))

    def _tool(self, name: str, *arguments: str | Path) -> None:
        tool = self.shared / "tools" / name
        if not tool.is_file():
            raise BenchmarkError(f"{tool} is missing. See --shared.")
        subprocess.run([sys.executable, tool, *arguments], check=True, stdout=subprocess.DEVNULL)

    def _kept(self, name: str, make: Callable[[Path], None]) -> Path:
        target = self.work / name
        if not target.exists():
            click.echo(f"Making {name}", err=True)
            self.work.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f"draft-{name}")  # an interrupted run leaves no half input
            make(draft)
            draft.replace(target)
        return target


def duration_s(video: Path) -> float:
    with av.open(video) as container:
        return (container.duration or 0) / av.time_base


def _ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments], check=True)


def _turn_each_frame(path: Path) -> None:
    """The stills come round again and again, so each frame gets an angle of its own."""
    dataset, random = dcmread(path), np.random.default_rng(0)
    size, centre = (dataset.Columns, dataset.Rows), (dataset.Columns / 2, dataset.Rows / 2)
    sampling = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422)

    def turned(frame: np.ndarray) -> bytes:
        turn = cv2.getRotationMatrix2D(centre, 90 * random.integers(4) + random.normal(0, 1), 1)
        bgr = cv2.cvtColor(cv2.warpAffine(frame, turn, size), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, sampling)[1].tobytes()

    dataset.PixelData = encaps.encapsulate(list(map(turned, jpeg_frames(path))))
    dataset.save_as(path)


def _repeat(source: Path, target: Path, times: int) -> None:
    with av.open(source) as clip, av.open(target, "w") as longer:
        original = clip.streams.video[0]
        stream = longer.add_stream_from_template(original)
        packets = [packet for packet in clip.demux(original) if packet.size]
        stamps = [(packet.pts or 0, packet.dts or 0) for packet in packets]
        shown = sorted(pts for pts, _ in stamps)
        length = shown[-1] + shown[1] - 2 * shown[0]
        for turn in range(times):
            for packet, (pts, dts) in zip(packets, stamps, strict=True):
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = pts + turn * length, dts + turn * length
                copy.duration, copy.is_keyframe = packet.duration, packet.is_keyframe
                copy.time_base, copy.stream = packet.time_base, stream
                longer.mux(copy)


def _split(source: Path, target: Path, parts: int) -> None:
    dataset = dcmread(source)
    count = dataset.NumberOfFrames
    frames = encaps.generate_frames(dataset.PixelData, number_of_frames=count)
    for keyword in ("NumberOfFrames", "FrameTime", "FrameTimeVector", "FrameIncrementPointer"):
        dataset.pop(keyword, None)
    dataset.SOPClassUID = uid.VLEndoscopicImageStorage
    began = datetime.strptime(dataset.StudyDate, "%Y%m%d")
    for number, frame in enumerate(frames):
        taken = began + timedelta(seconds=number / CAPSULE_FPS)
        dataset.SOPInstanceUID, dataset.InstanceNumber = uid.generate_uid(None), number + 1
        dataset.AcquisitionDateTime = f"{taken:%Y%m%d%H%M%S.%f}"
        dataset.ContentDate, dataset.ContentTime = f"{taken:%Y%m%d}", f"{taken:%H%M%S.%f}"
        dataset.PixelData = encaps.encapsulate([frame])
        (folder := target / str(number * parts // count)).mkdir(parents=True, exist_ok=True)
        dataset.save_as(folder / f"{number}.dcm", enforce_file_format=True)
