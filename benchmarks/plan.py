"""How much work each row is given."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs import CLIP_S, Inputs
from benchmarks.timing import CLEARLUMEN, Command, Run, run_once, typical


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    repeats: int = 3
    colonoscopy_s: int = 180
    capsule_frames: int = 50_000
    transunet_frames: int = 24
    compared_capsule_frames: int = 2_000
    received_mb: int = 500
    single_images: int = 1_500
    variant_s: int = 60
    long_s: int = 90 * 60
    stills: int = 2_000
    clips: int = 200
    played_s: int = 20 * 60
    played_capsule_frames: int = 50_000
    reviewed_s: tuple[int, ...] = (2 * CLIP_S, 180)  # a segment needs 5 s to be scored
    site_studies: tuple[int, ...] = (500, 20_000)
    rated_images: tuple[int, ...] = (40, 1_000)
    gpu_colonoscopy_s: int = 20 * 60
    gpu_capsule_frames: int = 50_000

    def time(self, command: Command, **settings: object) -> Run:
        return typical(lambda: run_once(command, **settings), self.repeats)

    def analyze(self, recording: Path, **settings: object) -> Run:
        _cache(recording)
        return self.time([*CLEARLUMEN, "analyze", recording, "--json"], **settings)

    def ffmpeg(self, video: Path) -> Run:
        _cache(video)
        return self.time(["ffmpeg", "-v", "error", "-i", video, "-f", "null", "-"])


def quick_plan(inputs: Inputs) -> Plan:
    return Plan(
        inputs,
        repeats=1,
        colonoscopy_s=CLIP_S,
        capsule_frames=200,
        transunet_frames=2,
        compared_capsule_frames=200,
        received_mb=30,
        single_images=200,
        variant_s=1,
        long_s=10 * CLIP_S,
        stills=20,
        clips=2,
        played_s=5 * CLIP_S,
        played_capsule_frames=200,
        reviewed_s=(2 * CLIP_S,),
        site_studies=(100,),
        rated_images=(20,),
        gpu_colonoscopy_s=CLIP_S,
        gpu_capsule_frames=200,
    )


def _cache(path: Path) -> None:
    """So that neither side pays for a cold disk."""
    with path.open("rb") as file:
        while file.read(1 << 20):
            pass
