"""Capsule studies on Galar's time lines, judged with more and more of their anatomy given."""

from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from benchmarks.procedures.footage import even_track
from benchmarks.procedures.material import Stills, transits
from ml.findings import Corrections, Procedure, Verdict
from ml.pipeline.stills import score_stills
from ml.runtime.model import Model
from ml.scoring.tracks import score_track

FPS = 2  # Galar gives frame numbers, and no clock
HELD_FRAMES = 20  # on average
SHORTEST_COLON = 600  # frames; with fewer, the capsule has hardly reached it
FLEXURES = (0.6, 0.8)  # a capsule stays longest in the right colon
GIVEN = ("nothing", "the colon's start", "that and excretion", "three landmarks")

Outcomes = dict[str, dict[str, Counter[Verdict]]]  # by kind of study, then by what is given


def judge_capsules(stills: Stills, model: Model) -> Outcomes:
    clean, dirty = (
        np.array([(s.usable, s.visibility) for s in score_stills(paths, model, Procedure.CAPSULE)])
        for paths in (stills["clean capsule"], stills["dirty capsule"])
    )
    random = np.random.default_rng(0)

    def stretch(frames: int, dirty_share: float) -> NDArray:
        places = random.random(frames) < 1 / HELD_FRAMES
        count = places.sum() + 1
        is_dirty = random.random((count, 1)) < dirty_share
        return np.where(is_dirty, random.choice(dirty, count), random.choice(clean, count))[
            places.cumsum()
        ]

    outcomes: Outcomes = defaultdict(lambda: defaultdict(Counter))
    for number, (before, colon) in enumerate(transits()):
        edges = np.round(np.multiply([0, *FLEXURES, 1], colon)).astype(int)
        poor = number // 2 % 3 if number % 2 else None
        parts = [stretch(n, 0.95 if s == poor else 0.05) for s, n in enumerate(np.diff(edges))]
        rows = np.concatenate([stretch(before, random.choice([0.05, 0.3])), *parts])
        none = np.zeros((len(rows), 0), np.float32)
        seen = {"usable": rows[:, 0] > 0, "visibility": rows[:, 1].astype(np.float32)}
        track = even_track(FPS, bbps=none, site=none, region=none, **seen)
        starts_s = tuple(((before + edges[:3]) / FPS).tolist())
        excreted = Corrections(end_s=track.duration_s)
        cases = [(None, None), (starts_s[:1], None), (starts_s[:1], excreted), (starts_s, None)]
        kind = "Clean colon" if poor is None else "One dirty segment"
        if colon < SHORTEST_COLON:
            kind, cases = "Colon not reached", cases[:1]
        for given, (landmarks_s, review) in zip(GIVEN, cases, strict=False):
            findings = score_track(
                track, Procedure.CAPSULE, model.bundle, landmarks_s, review=review
            )
            outcomes[kind][given][findings.verdict] += 1
    return outcomes
