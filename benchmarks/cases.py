"""The few hundred scored cases that a synthetic population shares. Django must be up."""

from dataclasses import dataclass
from io import BytesIO
from random import Random
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ml.bundles.manifest import CapsuleRules, ColonoscopyRules
from ml.findings import ADEQUATE_SCORE, Findings
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.track import Track
from tests.webapp.made import BUNDLE, track_of
from webapp.studies.models import Urgency
from webapp.studies.summary import summary_of

CASES_OF_A_KIND = 60
POOR_SHARE = 0.085
INSERTION_S = 120
VISIBILITY = np.array([0.3, 0.65, 0.85, 0.95])  # at each score


@dataclass(frozen=True)
class Case:
    """Columns of a result and a report, and of their study before and after the signature."""

    result: dict[str, Any]
    report: dict[str, Any]
    unsigned: dict[str, Any]
    signed: dict[str, Any]


class Cases:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._pools = {
            (poor, newer): [self._case(poor, newer) for _ in range(CASES_OF_A_KIND)]
            for poor in (False, True)
            for newer in (False, True)
        }

    def draw(self, risk: float, newer_bundle: bool) -> Case:
        poor = self._random.random() < POOR_SHARE * risk
        return self._random.choice(self._pools[poor, newer_bundle])

    def _case(self, poor: bool, newer: bool) -> Case:
        random = self._random
        true = random.choices([2, 3], [2, 3], k=3)
        if poor:
            true[random.choice([0, 0, 1, 2])] = random.choice([0, 1, 1])
        error = 0.06 if newer else 0.1
        slips = random.choices([-1, 0, 1], [error / 2, 1 - 1.5 * error, error], k=3)
        seen = np.clip(np.add(true, slips), 0, 3).tolist()
        segment_s, kind = round(random.lognormvariate(5.1, 0.3)), random.random()
        is_capsule, bundle = kind < 0.06, BUNDLE.model_copy(update={"version": str(1 + newer)})
        starts = (INSERTION_S, INSERTION_S + segment_s, INSERTION_S + 2 * segment_s)

        def scored(scores: list[int], located: bool) -> tuple[Track, Findings]:
            frames = np.repeat([ADEQUATE_SCORE, *scores], [INSERTION_S, *[segment_s] * 3])
            track = track_of(VISIBILITY[frames], None if is_capsule else frames, step_s=1.0)
            landmarks = starts if located else None
            if is_capsule:
                return track, score_capsule(track, CapsuleRules(), bundle, landmarks)
            return track, score_colonoscopy(track, ColonoscopyRules(), bundle, landmarks)

        track, automatic = scored(seen, located=kind > 0.14)
        _, signed = scored(true, located=True)
        track.save(file := BytesIO())
        return Case(
            result={
                "procedure": automatic.procedure.value,
                "verdict": automatic.verdict.value,
                "findings_json": automatic.model_dump_json(),
                "source_uids": '["2.25.4"]',
                "track_file": default_storage.save(
                    f"results/synthetic/{random.getrandbits(64):x}.npz",
                    ContentFile(file.getvalue()),
                ),
            },
            report={"findings_json": signed.model_dump_json()},
            unsigned=summary_of(automatic, automatic),
            signed=summary_of(signed, automatic) | {"urgency": Urgency.NONE},
        )
