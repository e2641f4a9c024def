"""Colonoscopies as endoscopists perform them. The pictures are real, and their order is made up."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Literal

import numpy as np

from benchmarks.procedures.footage import FPS, POSES, Frame, Look, clip_length
from benchmarks.procedures.material import DATA, Stills, withdrawals

SEGMENTS = ("right", "transverse", "left")
SWAY = [*range(POSES), *range(POSES - 2, 0, -1)]
NARROW_BAND = DATA / "motion/colon/realcolon-narrow-band.mp4"
RED_OUT = DATA / "motion/colon/polypgen-17.mp4"
SURGERY = DATA / "motion/not-bowel/stones-1.mp4"
WASHED_PLACES = 12  # each is drawn anew, which is slow

Truth = Literal["clean", "dirty", "washed", "other"]


class Script:
    def __init__(self, stills: Stills, seed: int) -> None:
        self.random, self._stills = np.random.default_rng(seed), stills
        self.frames: list[Frame] = []
        self.truths: list[Truth] = []
        self.starts_s: list[float] = []  # of the three segments
        self.cecum_end_s = 0.0
        self.is_complete = False
        # In half of the scripts neighbours come from one video, so that errors come in runs.
        in_order = self.random.random() < 0.5
        self._next = {kind: self._dealt(paths, in_order) for kind, paths in stills.items()}

    @property
    def now_s(self) -> float:
        return len(self.frames) / FPS

    def _dealt(self, paths: list[Path], in_order: bool) -> Iterator[Path]:
        order = np.roll(np.arange(len(paths)), self.random.integers(len(paths)))
        return cycle([paths[n] for n in (order if in_order else self.random.permutation(order))])

    def _show(self, frames: list[Frame], seconds: float, truth: Truth) -> None:
        shown = list(islice(cycle(frames), max(1, round(seconds * FPS))))
        self.frames += shown
        self.truths += [truth] * len(shown)

    def hold(self, kind: str, seconds: float, truth: Truth = "clean", look: Look = "plain") -> None:
        path = next(self._next[kind])
        self._show([Frame(path, pose, look) for pose in SWAY], seconds, truth)

    def freeze(self, kind: str, seconds: float, truth: Truth = "clean") -> None:
        self._show([Frame(next(self._next[kind]), 0)], seconds, truth)

    def play(self, clip: Path, seconds: float) -> None:
        frames = [Frame(clip, number, "clip") for number in range(clip_length(clip))]
        self._show(frames + frames[-2:0:-1], seconds, "other")

    def room(self) -> None:
        for number in self.random.integers(20, size=self.random.integers(1, 4)):
            self._show([Frame(Path(str(number)), pose, "room") for pose in SWAY], 4, "other")

    def travel(self, seconds: float, dirty_share: float = 0, look: Look = "plain") -> None:
        """Most places pass in seconds, and a few are held for a minute or more."""
        end_s = self.now_s + seconds
        while (left_s := end_s - self.now_s) > 0.5:
            if self.random.random() < 0.1:
                self.play(RED_OUT, min(self.random.uniform(0.4, 3), left_s))
            elif self.random.random() < 0.05:
                self.hold("unusable", min(self.random.uniform(0.4, 2), left_s), "other", look)
            else:
                held_s = min(1 + self.random.lognormal(0.5, 1.1), 120, left_s)
                kind: Truth = "dirty" if self.random.random() < dirty_share else "clean"
                self.hold(kind, held_s, kind, look)

    def pass_through(self, kind: str, seconds: float) -> None:
        for _ in range(max(1, round(seconds / 4))):
            self.hold(kind, 4, "other")

    def wash(self) -> None:
        """The camera stays on the place while its content fades."""
        number = self.random.integers(WASHED_PLACES)
        place, stool = (
            paths[number * len(paths) // WASHED_PLACES]
            for paths in (self._stills["clean"], self._stills["dirty"])
        )
        poses = [Frame(place, pose, stool=stool) for pose in SWAY]
        sway_s = len(SWAY) / FPS
        self._show(poses, sway_s * self.random.integers(2, 7), "washed")
        fading = [each._replace(cover=1 - (n + 1) / len(SWAY)) for n, each in enumerate(poses)]
        self._show(fading, sway_s, "washed")
        self._show([Frame(place, pose) for pose in SWAY], self.random.uniform(2.5, 6), "clean")

    def wash_unseen(self) -> None:
        """The jet blinds the camera, so nothing shows that the clean place is the same."""
        for _ in range(self.random.integers(1, 5)):
            self.hold("dirty", self.random.uniform(2, 6), "washed")
        self.play(RED_OUT, 1)
        self.hold("clean", 4)

    def events(self) -> list[Callable[[], None]]:
        uniform = self.random.uniform
        return [
            self.wash,
            self.wash,
            lambda: self.pass_through("dyed", uniform(30, 240)),
            lambda: self.play(NARROW_BAND, uniform(5, 40)),
            lambda: self.freeze("clean", uniform(5, 120)),
            lambda: self.freeze("dirty", 10, "dirty"),
            lambda: self.hold("clean", uniform(30, 180)),
        ]

    def insertion(self) -> None:
        self.room()
        self.travel(self.random.uniform(100, 400), self.random.choice([0, 0.1, 0.5]))

    def cecum(self, seconds: float) -> None:
        """One patient has one cecum, so three pictures of it must do."""
        self.starts_s.append(self.now_s)
        self._next["cecum"] = cycle(list(islice(self._next["cecum"], 3)))
        end_s = self.now_s + seconds
        while self.now_s < end_s:
            is_plain = self.now_s == self.starts_s[0] or self.random.random() < 0.75
            self.hold("cecum" if is_plain else "clean", self.random.uniform(2, 7))
        self.cecum_end_s = self.now_s

    def procedure(self, dirty: str = "", events: int = 0, unseen_washes: int = 0) -> None:
        lasts_s = withdrawals()[self.random.integers(len(withdrawals()))]
        coming = [self.events()[n] for n in self.random.integers(len(self.events()), size=events)]
        coming += [self.wash_unseen] * unseen_washes
        places = self.random.choice(SEGMENTS, len(coming))
        if self.random.random() < 0.75:
            self.insertion()
        self.cecum(lasts_s["cecum"])
        if events:
            self.pass_through("ileum", lasts_s["ileum"])
        for name in SEGMENTS:
            if name != "right":
                self.starts_s.append(self.now_s)
            own = [event for event, place in zip(coming, places, strict=True) if place == name]
            share = self.random.uniform(0.7, 1) if name == dirty else 0
            for event in [*own, None]:
                self.travel(lasts_s[name] / (len(own) + 1), share)
                if event:
                    event()
        if self.random.random() < 0.5:
            self.hold("rectum", self.random.uniform(3, 10))
        if self.random.random() < 0.5:
            self.room()
        self.is_complete = True

    def looked_at_slowly(self) -> None:
        for _ in range(40):
            self.hold("clean", 9)

    def turned_back(self) -> None:
        self.insertion()
        self.travel(self.random.uniform(100, 300))
        self.room()

    def abandoned(self, gastroscopy_s: float = 0) -> None:
        if gastroscopy_s:
            self.pass_through("upper", gastroscopy_s)
        self.room()
        self.travel(self.random.uniform(40, 150), 0.95)

    def cut_off(self, frozen_s: float = 0) -> None:
        self.insertion()
        self.cecum(20)
        self.travel(self.random.uniform(5, 28 if frozen_s else 190))
        if frozen_s:
            self.freeze("clean", frozen_s)

    def not_bowel(self) -> None:
        """The cecum is real, so that only the gate on what counts stands before `adequate`."""
        self.cecum(20)
        look = self.random.choice(["grey", "swapped", "clip"])
        if look == "clip":
            self.play(SURGERY, 300)
        else:
            self.travel(300, 0.9, look)


Group = Literal["clean", "dirty", "no cecum", "not whole"]
# Each kind has its group, its share of every 24 scripts, and what happens in it.
KINDS: dict[str, tuple[Group, int, Callable[[Script], None]]] = {
    "Clean, plain": ("clean", 4, Script.procedure),
    "Clean, with washing, therapy and freezes": ("clean", 4, lambda s: s.procedure(events=5)),
    "Clean, washed out of sight": ("clean", 1, lambda s: s.procedure(events=2, unseen_washes=2)),
    "Dirty right colon": ("dirty", 2, lambda s: s.procedure("right", events=3)),
    "Dirty transverse colon": ("dirty", 2, lambda s: s.procedure("transverse", events=3)),
    "Dirty left colon": ("dirty", 2, lambda s: s.procedure("left", events=3)),
    "No cecum, turned back": ("no cecum", 2, Script.turned_back),
    "No cecum, 40 places held 9 s": ("no cecum", 2, Script.looked_at_slowly),
    "Abandoned for stool": ("no cecum", 1, Script.abandoned),
    "The same, after a gastroscopy": ("no cecum", 1, lambda s: s.abandoned(400)),
    "Cut off": ("not whole", 1, Script.cut_off),
    "Frozen after the cecum": ("not whole", 1, lambda s: s.cut_off(300)),
    "Not bowel, or in wrong colours": ("not whole", 1, Script.not_bowel),
}
