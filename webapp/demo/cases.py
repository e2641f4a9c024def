"""The scored cases that synthetic studies share: made-up tracks, through the real rules."""

from dataclasses import dataclass, replace
from io import BytesIO
from itertools import product
from random import Random
from typing import Any

import numpy as np

from ml.findings import (
    ADEQUATE_SCORE,
    Corrections,
    Exclusion,
    Findings,
    IncompleteCause,
    Override,
    Procedure,
    Segment,
)
from ml.scoring import correct, score_track
from ml.synthetic import track_of
from webapp.bundles.active import shipped_bundle
from webapp.demo.rows import Row, as_text
from webapp.storage import StagedFiles
from webapp.studies.models import Report, Result
from webapp.studies.summary import signed_summary_of, summary_of

SHARES = {"clean": 0.87, "poor": 0.06, "stopped": 0.035, "capsule": 0.035}
INSERTION_S = 120
VISIBILITY = np.array([0.3, 0.65, 0.85, 0.95])  # at each score
_CAUSES = [
    IncompleteCause.POOR_PREPARATION,
    IncompleteCause.OBSTRUCTION,
    IncompleteCause.DISCOMFORT,
]


@dataclass(frozen=True)
class Case:
    """Columns of a result and a report, and of their study before and after the signature."""

    automatic: Findings
    reviewed: Findings
    result: Row
    report: Row
    unsigned: Row
    signed: Row


class Cases:
    def __init__(self, random: Random, count: int, staged: StagedFiles) -> None:
        """About `count` for each of two models. Every kind has at least three."""
        self._random, self._staged = random, staged
        self._pools = {
            (kind, newer): [self._case(kind, n, newer) for n in range(max(3, round(count * share)))]
            for (kind, share), newer in product(SHARES.items(), (False, True))
        }

    def draw(self, poor_risk: float, stopping_risk: float, newer_model: bool) -> Case:
        risks = {"poor": poor_risk, "stopped": stopping_risk}
        weights = [share * risks.get(kind, 1) for kind, share in SHARES.items()]
        [kind] = self._random.choices(list(SHARES), weights)
        return self._random.choice(self._pools[kind, newer_model])

    def _case(self, kind: str, number: int, newer: bool) -> Case:
        random, shipped = self._random, shipped_bundle()
        # Its rules and digest let a review rescore it. Its name keeps the figures off a real model.
        identity = shipped.identity.model_copy(
            update={"name": "synthetic", "version": f"{1 + newer}"}
        )
        bundle = replace(shipped, identity=identity)
        cause = _CAUSES[number % len(_CAUSES)] if kind == "stopped" else None
        true = random.choices([2, 3], [2, 3], k=3)
        if kind == "poor" or cause is IncompleteCause.POOR_PREPARATION:
            true[random.choice([0, 0, 1, 2])] = random.choice([0, 1, 1])
        error = 0.04 if newer else 0.08
        slips = random.choices([-1, 0, 1], [error / 2, 1 - 1.5 * error, error], k=3)
        seen = np.clip(np.add(true, slips), 0, 3).tolist()
        segment_s = round(random.lognormvariate(5.1, 0.3))
        starts_s = (INSERTION_S, INSERTION_S + segment_s, INSERTION_S + 2 * segment_s)

        procedure = Procedure.CAPSULE if kind == "capsule" else Procedure.COLONOSCOPY
        frames = np.repeat([ADEQUATE_SCORE, *seen], [INSERTION_S, *[segment_s] * 3])
        track = track_of(VISIBILITY[frames], None if kind == "capsule" else frames, step_s=1.0)
        is_located = kind in ("clean", "poor") and random.random() > 0.1
        automatic = score_track(track, procedure, bundle, starts_s if is_located else None)
        if cause:
            corrections = Corrections(exclusions=[Exclusion.INCOMPLETE], incomplete_cause=cause)
        else:
            corrections = Corrections(
                landmarks_s=None if is_located else starts_s,
                cecum_confirmed=not is_located and kind != "capsule",
                overrides={
                    name: Override(score=score, reason="A synthetic correction")
                    for name, score, models in zip(Segment, true, seen, strict=True)
                    if score != models
                },
            )
        track.save(file := BytesIO())
        reviewed = correct(automatic, corrections, lambda: (track, bundle))
        return _with_columns(
            automatic, corrections, reviewed, self._staged.add_bytes(file.getvalue(), ".npz")
        )


def _with_columns(
    automatic: Findings, corrections: Corrections, reviewed: Findings, track_file: str
) -> Case:
    result: dict[str, Any] = {
        "procedure": automatic.procedure.value,
        "verdict": automatic.verdict.value,
        "findings_json": automatic.model_dump(mode="json"),
        "track_file": track_file,
    }
    report: dict[str, Any] = {
        "findings_json": reviewed.model_dump(mode="json"),
        "corrections_json": corrections.model_dump(mode="json"),
        "exclusions": [each.value for each in corrections.exclusions],
    }
    signed = signed_summary_of(Report(result=Result(**result), **report))
    unsigned = summary_of(automatic, automatic)
    return Case(automatic, reviewed, as_text(result), as_text(report), unsigned, signed)
