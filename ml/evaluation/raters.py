"""Compare a bundle with raters, and the raters with each other."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ml.datasets.files import is_picture
from ml.datasets.frame import LabelKind
from ml.datasets.ratings import SCORE, SEGMENTS, TOTAL, Rated, Scores
from ml.evaluation.consensus import ADEQUACY, ADEQUATE_TOTAL, Method, consensus, with_adequacy
from ml.evaluation.predictions import Prediction
from ml.evaluation.results import Measures, MeasureSet, Section
from ml.evaluation.statistics import counts, measures
from ml.evaluation.statistics.counts import Array
from ml.evaluation.statistics.intervals import RESAMPLES, GroupedSample
from ml.findings import ADEQUATE_SCORE, Procedure

NO_SCORE = -1


class ScoredPart(NamedTuple):
    key: str
    title: str
    highest: int = 3
    adequate_from: int = ADEQUATE_SCORE


PARTS = (
    ScoredPart(ADEQUACY, "adequacy", highest=1, adequate_from=1),
    ScoredPart(TOTAL, "total", highest=9, adequate_from=ADEQUATE_TOTAL),
    *(ScoredPart(segment, f"{segment} colon") for segment in SEGMENTS),
    ScoredPart(SCORE, "score"),
)


@dataclass(frozen=True)
class Panel:
    """Whose scores make the reference, and how."""

    method: Method = "median"
    members: Collection[str] = ()  # none named: every rater

    def reference(self, item: Rated, without: str | None = None) -> Scores:
        names = set(self.members or item.scores) - {without}
        return consensus((item.scores[name] for name in names & set(item.scores)), self.method)


def rater_sections(
    predictions: Sequence[Prediction], panel: Panel, resamples: int = RESAMPLES
) -> list[Section]:
    pools: dict[tuple[Procedure, str, LabelKind], list[Prediction]] = defaultdict(list)
    for prediction in predictions:
        item = prediction.item
        medium = "Images" if is_picture(item.path) else "Clips" if item.clip else "Recordings"
        pools[item.procedure, medium, item.kind].append(prediction)
    return [
        section
        for (_, medium, _), pool in sorted(pools.items())
        for part in PARTS
        for section in _Scoreboard(pool, medium, part, panel, resamples).sections()
    ]


class _Scoreboard:
    """Everyone's scores for one part, as arrays with NO_SCORE in the gaps."""

    def __init__(
        self,
        predictions: list[Prediction],
        medium: str,
        part: ScoredPart,
        panel: Panel,
        resamples: int,
    ) -> None:
        self.predictions, self.medium, self.part, self.panel = predictions, medium, part, panel
        self.items = [prediction.item for prediction in predictions]
        self.sample = GroupedSample([item.group for item in self.items], resamples)
        self.bundle = self._column([prediction.scores for prediction in predictions])
        self.reference = self._column([panel.reference(item) for item in self.items])
        columns = {
            name: self._column([with_adequacy(item.scores.get(name, {})) for item in self.items])
            for name in sorted({name for item in self.items for name in item.scores})
        }
        self.raters = {name: given for name, given in columns.items() if (given != NO_SCORE).any()}

    def sections(self) -> Iterator[Section]:
        if (self.reference == NO_SCORE).all():
            return
        yield self._bundle_section()
        if len(self.raters) > 1:
            yield self._between_raters()
            yield self._bundle_or_rater()

    def _bundle_section(self) -> Section:
        sources = np.array([item.source for item in self.items])
        references = {f"Against {name}": given for name, given in self.raters.items()}
        by_source = {name: np.where(sources == name, self.reference, NO_SCORE) for name in sources}
        parts = [
            self._bundle_against(reference, name)
            for each in (references, by_source)
            for name, reference in each.items()
            if len(each) > 1
        ]
        cases = [
            f"{prediction.item.name}: {prediction.reason}"
            for prediction in self.predictions
            if self.part.key == ADEQUACY and ADEQUACY not in prediction.scores
        ]
        note = (
            f"The reference is the raters' {self.panel.method}. Positive is inadequate. Cases that "
            "the bundle left indeterminate are counted first, and are in no other measure "
            "unless it says so."
        )
        if any(item.group == str(item.path) for item in self.items):
            note += " Files without a patient id count as separate patients."
        overall = self._bundle_against(self.reference, "Against the consensus")
        section = self._section("bundle", "the bundle against the raters", note, parts)
        return section.model_copy(update={"overall": overall, "cases": cases})

    def _bundle_against(self, reference: Array, name: str) -> MeasureSet:
        rated, undecided = reference != NO_SCORE, self.bundle == NO_SCORE
        counted = {"indeterminate": self.sample.share(undecided, among=rated)}
        sample, (truth, given) = self._complete(reference, self.bundle)
        dirty, called = truth < self.part.adequate_from, given < self.part.adequate_from
        detection = measures.detection(sample, dirty, called)
        if self.part.key != ADEQUACY:
            return measures.joined(
                MeasureSet(measures=counted),
                measures.scores(sample, truth, given, self.part.highest),
                MeasureSet(measures={**detection, "auc": measures.auc(sample, dirty, -given)}),
                name=name,
            )
        verdicts = ["inadequate", "adequate", "indeterminate"]
        answers = np.where(undecided, verdicts.index("indeterminate"), self.bundle)
        return MeasureSet(
            name=name,
            measures={
                **counted,
                "called_adequate": self.sample.share(self.bundle == 1, among=reference == 0),
                "strict_accuracy": self.sample.share(self.bundle == reference, among=rated),
                **detection,
                "kappa": sample.estimate(counts.kappa, truth, given),
            },
            charts=[
                measures.confusion_chart(reference[rated], answers[rated], verdicts[:2], verdicts)
            ],
        )

    def _between_raters(self) -> Section:
        parts = []
        for first, second in combinations(self.raters, 2):
            sample, given = self._complete(self.raters[first], self.raters[second])
            if sample.n:
                found = measures.agreement(sample, *given)
                parts.append(MeasureSet(name=f"{first} and {second}", measures=found))
        if len(self.raters) > 2:
            sample, given = self._complete(*self.raters.values())
            everyone: Measures = {"icc": sample.estimate(counts.icc, *given)}
            parts.append(MeasureSet(name="All raters", measures=everyone))
        note = "On the cases that both scored."
        return self._section("raters", "the raters against each other", note, parts)

    def _bundle_or_rater(self) -> Section:
        parts = []
        for name, rater in self.raters.items():
            others = self._column([self.panel.reference(item, name) for item in self.items])
            sample, (truth, ours, theirs) = self._complete(others, self.bundle, rater)
            if sample.n:
                found = measures.comparison(sample, truth, ours, theirs, self.part.adequate_from)
                parts.append(MeasureSet(name=name, measures=found))
        note = (
            "Both are held against the consensus without that rater. A positive difference "
            "favours the bundle. The p-values are two-sided and not adjusted for their number."
        )
        if self.sample.groups < self.sample.n:
            note += " Some cases share a patient, so McNemar's p-values are too small."
        return self._section("comparison", "the bundle or a rater?", note, parts)

    def _section(self, topic: str, title: str, note: str, parts: list[MeasureSet]) -> Section:
        return Section(
            topic=f"{self.medium.lower()}-{self.part.key}-{topic}",
            title=f"{self.medium}, {self.part.title}: {title}",
            procedure=self.items[0].procedure,
            label_kind=self.items[0].kind,
            note=note,
            parts=parts,
        )

    def _column(self, scores: list[Scores]) -> Array:
        return np.array([each.get(self.part.key, NO_SCORE) for each in scores])

    def _complete(self, *columns: Array) -> tuple[GroupedSample, list[Array]]:
        scored = (np.array(columns) != NO_SCORE).all(axis=0)
        return self.sample.where(scored), [column[scored] for column in columns]
