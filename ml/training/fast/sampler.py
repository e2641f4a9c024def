"""Choose what the network sees next, so that rare kinds of frame are seen often enough."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.random import Generator

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelledFrame
from ml.findings import Procedure
from ml.training.examples import Example, ExampleStore, site_of
from ml.training.fast import drawn
from ml.training.fast.colours import cast, false_colours, narrow_band
from ml.training.fast.composite import composite, pool_of_fluid, spoil

# Of every draw. The rest are real frames of any kind.
SHARES = {
    "drawn bowel": 0.025,
    "room": 0.01,
    "photograph": 0.05,
    "operation": 0.015,
    "false colours": 0.065,
    "narrow band": 0.025,
    "therapy": 0.025,
    "spoilt": 0.03,
    "fluid": 0.045,
    "composite": 0.16,
    "cecum": 0.03,
}
CAST = 0.18  # of colonoscopy frames
CLEAN_DONORS = 0.2
CAPSULE_DONORS = 0.15  # colonoscopy sets hold little foam or murky fluid


class _Pool:
    """A kind of frame is drawn in proportion to the square root of its number."""

    def __init__(
        self, frames: Sequence[LabelledFrame], indices: list[int], kind_of: Callable
    ) -> None:
        self._indices = indices
        kinds = [kind_of(frames[index]) for index in indices]
        groups = [(kind, frames[index].group) for kind, index in zip(kinds, indices, strict=True)]
        in_group = Counter(groups)
        # A long video is many frames but little news.
        weights = np.array([min(1, (6 / in_group[group]) ** 0.5) for group in groups])
        in_kind: Counter[Hashable] = Counter()
        for kind, weight in zip(kinds, weights, strict=True):
            in_kind[kind] += weight
        self._cumulative = np.cumsum(weights / np.sqrt([in_kind[kind] for kind in kinds]))

    def __len__(self) -> int:
        return len(self._indices)

    def draw(self, random: Generator) -> int:
        at = random.uniform(0, self._cumulative[-1])
        return self._indices[np.searchsorted(self._cumulative, at)]


def _kind(frame: LabelledFrame) -> Hashable:
    if frame.procedure is Procedure.CAPSULE:
        return frame.procedure, bool(frame.patches or frame.obscured), frame.hidden_share == 0
    if frame.usable is False:
        return "unusable"
    if site_of(frame) not in (None, Site.LOWER_GI):
        return frame.site
    if frame.therapy:
        return "therapy"
    if frame.regions and len(frame.regions) < len(Region) - 1:
        return frame.regions
    return frame.bbps and min(frame.bbps)


def _is_plain(frame: LabelledFrame) -> bool:
    return bool(frame.bowel and not frame.enhanced and not frame.therapy)


class Sampler:
    def __init__(self, store: ExampleStore, indices: list[int], shares: dict[int, float]) -> None:
        """`shares` holds the share hidden in each example that has a whole mask."""
        self._store = store
        frames = store.frames

        def pool(wanted: Callable[[int], bool], kind_of: Callable = lambda frame: None) -> _Pool:
            return _Pool(frames, [index for index in indices if wanted(index)], kind_of)

        def fit_for(procedure: Procedure, low: float, high: float) -> _Pool:
            return pool(
                lambda index: (
                    frames[index].procedure is procedure
                    and frames[index].usable is not False
                    and _is_plain(frames[index])
                    and site_of(frames[index]) in (None, Site.LOWER_GI)
                    and low <= shares.get(index, -1) <= high
                )
            )

        self._real = pool(lambda index: True, _kind)
        self._outside = pool(lambda index: frames[index].site is Site.OUTSIDE)
        self._cecum = pool(lambda index: frames[index].regions == {Region.CECUM})
        self._plain = pool(lambda index: _is_plain(frames[index]), _kind)
        self._colon = pool(
            lambda index: (
                frames[index].procedure is Procedure.COLONOSCOPY and _is_plain(frames[index])
            )
        )
        self._clean = {procedure: fit_for(procedure, 0, 0.015) for procedure in Procedure}
        self._dirty = {procedure: fit_for(procedure, 0.08, 1) for procedure in Procedure}

    def draw(self, random: Generator) -> Example:
        position = np.searchsorted(np.cumsum(list(SHARES.values())), random.random())
        example = self._make([*SHARES, "real"][position], random)
        in_white_light = example.capsule == 0 and example.bowel == 1 and example.enhanced != 1
        return cast(example, random) if in_white_light and random.random() < CAST else example

    def _make(self, kind: str, random: Generator) -> Example:
        def take(pool: _Pool) -> Example:
            return self._store[pool.draw(random)]

        def photograph(colours: Example | None) -> Example:
            return drawn.photograph(take(self._outside) if self._outside else None, colours, random)

        procedure = Procedure.COLONOSCOPY if random.random() < 0.65 else Procedure.CAPSULE
        clean, dirty = self._clean[procedure], self._dirty[procedure]
        clean_colon = self._clean[Procedure.COLONOSCOPY]
        match kind:
            case "drawn bowel":
                return drawn.drawn_bowel(random)
            case "room":
                return drawn.room(random)
            case "photograph":
                return photograph(take(clean) if clean and random.random() < 0.6 else None)
            case "operation" if self._colon:
                return drawn.operation(take(self._colon), photograph(None), random)
            case "false colours" if self._plain:
                is_drawn = random.random() < 0.06
                source = drawn.drawn_bowel(random) if is_drawn else take(self._plain)
                return false_colours(source, random)
            case "narrow band" if self._colon:
                return narrow_band(take(self._colon), random)
            case "therapy" if clean_colon:
                return drawn.with_therapy(take(clean_colon), random)
            case "spoilt" if self._colon:
                return spoil(take(self._colon), random)
            case "fluid" if clean_colon:
                return pool_of_fluid(take(clean_colon), random)
            case "cecum" if self._cecum:
                return take(self._cecum)
            case "composite" if clean and dirty:
                donors = clean if random.random() < CLEAN_DONORS else dirty
                if self._dirty[Procedure.CAPSULE] and random.random() < CAPSULE_DONORS:
                    donors = self._dirty[Procedure.CAPSULE]
                return composite(take(clean), take(donors), random)
        return take(self._real)
