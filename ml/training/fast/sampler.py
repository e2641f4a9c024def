"""Choose what the network sees next, so that rare kinds of frame are seen often enough."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.random import Generator

from ml.anatomy import Region, Site
from ml.findings import Procedure
from ml.training.datasets.frame import LabelledFrame
from ml.training.examples import Example, ExampleStore, site_of
from ml.training.fast.composite import composite, spoil
from ml.training.fast.drawn import drawn_bowel, outside_view

# Of every draw. The rest are real frames as they are.
DRAWN, OUTSIDE, SPOILT, COMPOSITE = 0.02, 0.02, 0.035, 0.17
CLEAN_DONORS = 0.2
CAPSULE_DONORS = 0.15  # colonoscopy sets hold little foam or murky fluid


class _Pool:
    """A kind of frame is drawn in proportion to the square root of its number."""

    def __init__(
        self, frames: Sequence[LabelledFrame], indices: list[int], kind_of: Callable
    ) -> None:
        self.indices = indices
        kinds = [kind_of(frames[index]) for index in indices]
        groups = [(kind, frames[index].group) for kind, index in zip(kinds, indices, strict=True)]
        in_group = Counter(groups)
        # A long video is many frames but little news.
        weights = np.array([min(1, (6 / in_group[group]) ** 0.5) for group in groups])
        in_kind: Counter[Hashable] = Counter()
        for kind, weight in zip(kinds, weights, strict=True):
            in_kind[kind] += weight
        self._cumulative = np.cumsum(weights / np.sqrt([in_kind[kind] for kind in kinds]))

    def draw(self, random: Generator) -> int:
        at = random.uniform(0, self._cumulative[-1])
        return self.indices[np.searchsorted(self._cumulative, at)]


def _kind(frame: LabelledFrame) -> Hashable:
    if frame.procedure is Procedure.CAPSULE:
        return frame.procedure, bool(frame.patches or frame.obscured), frame.hidden_share == 0
    if frame.usable is False:
        return "unusable"
    if site_of(frame) not in (None, Site.LOWER_GI):
        return frame.site
    if frame.regions and len(frame.regions) < len(Region) - 1:
        return frame.regions
    return frame.bbps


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
                    and site_of(frames[index]) in (None, Site.LOWER_GI)
                    and low <= shares.get(index, -1) <= high
                )
            )

        self._real = pool(lambda index: True, _kind)
        self._colon = pool(lambda index: frames[index].procedure is Procedure.COLONOSCOPY)
        self._clean = {procedure: fit_for(procedure, 0, 0.015) for procedure in Procedure}
        self._dirty = {procedure: fit_for(procedure, 0.08, 1) for procedure in Procedure}

    def draw(self, random: Generator) -> Example:
        edges = np.cumsum([DRAWN, OUTSIDE, SPOILT, COMPOSITE])
        procedure = Procedure.COLONOSCOPY if random.random() < 0.65 else Procedure.CAPSULE
        clean, dirty = self._clean[procedure], self._dirty[procedure]
        match np.searchsorted(edges, random.random()):
            case 0:
                return drawn_bowel(random)
            case 1:
                return outside_view(random)
            case 2 if self._colon.indices:
                return spoil(self._store[self._colon.draw(random)], random)
            case 3 if clean.indices and dirty.indices:
                donors = clean if random.random() < CLEAN_DONORS else dirty
                if self._dirty[Procedure.CAPSULE].indices and random.random() < CAPSULE_DONORS:
                    donors = self._dirty[Procedure.CAPSULE]
                host, donor = self._store[clean.draw(random)], self._store[donors.draw(random)]
                return composite(host, donor, random)
        return self._store[self._real.draw(random)]
