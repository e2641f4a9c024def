"""Measure a bundle on labelled frames."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ml.datasets.frame import LabelKind, LabelledFrame
from ml.evaluation.observations import Observation, observe
from ml.evaluation.results import MeasureSet, Section
from ml.evaluation.statistics.intervals import RESAMPLES, GroupedSample
from ml.evaluation.statistics.measures import joined
from ml.evaluation.topics import TOPICS, Topic
from ml.findings import Procedure
from ml.runtime.model import Model

Case = tuple[LabelledFrame, tuple[Any, ...]]


def evaluate_frames(
    frames: Sequence[LabelledFrame], model: Model, resamples: int = RESAMPLES
) -> list[Section]:
    """A section for each question that the labels answer. Kinds of label are never pooled."""
    return frame_sections(list(observe(frames, model)), resamples)


def frame_sections(seen: Sequence[Observation], resamples: int = RESAMPLES) -> list[Section]:
    return [section for topic in TOPICS for section in _sections(topic, seen, resamples)]


def _sections(topic: Topic, seen: Sequence[Observation], resamples: int) -> Iterator[Section]:
    pools: dict[tuple[Procedure, LabelKind], list[Case]] = defaultdict(list)
    first: dict[tuple[Path, LabelKind], Observation] = {}  # two sources may hold one picture
    for observation in seen:
        frame = observation.frame
        for kind, values in topic.cases(observation):
            if first.setdefault((frame.path, kind), observation) is observation:
                pools[frame.procedure, kind].append((frame, values))

    def result(name: str, cases: list[Case]) -> MeasureSet:
        sample = GroupedSample([frame.group for frame, _ in cases], resamples)
        columns = zip(*(values for _, values in cases), strict=True)
        return joined(topic.measure(sample, *map(np.array, columns)), name=name)

    for (procedure, kind), cases in sorted(pools.items()):
        by_source: dict[str, list[Case]] = defaultdict(list)
        for case in cases:
            by_source[case[0].source].append(case)
        parts = [result(source, by_source[source]) for source in sorted(by_source)]
        note = topic.note
        if not all(frame.group_known for frame, _ in cases):
            note += " Some frames have no patient id, so the intervals may be too narrow."
        yield Section(
            topic=topic.key,
            title=topic.title,
            procedure=procedure,
            label_kind=kind,
            note=note,
            overall=result("All sources", cases) if len(parts) > 1 else parts[0],
            parts=parts if len(parts) > 1 else [],
        )
