"""How far a pull has come."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count

from webapp.pulls.models import Pull, PulledStudy


@dataclass(frozen=True)
class PullProgress:
    waiting: int = 0
    fetched: int = 0
    present: int = 0
    empty: int = 0
    failed: int = 0

    def __str__(self) -> str:
        counts = [
            f"{count} {str(state.label).lower()}"
            for state in PulledStudy.State
            if (count := getattr(self, state.value))
        ]
        return ", ".join([f"{self.found} found", *counts])

    @property
    def settled(self) -> int:
        return self.fetched + self.present + self.empty + self.failed

    @property
    def found(self) -> int:
        return self.waiting + self.settled


def with_progress(pulls: Iterable[Pull]) -> list[tuple[Pull, PullProgress]]:
    counts: dict[Pull, dict[str, int]] = {pull: {} for pull in pulls}
    by_id = {pull.pk: states for pull, states in counts.items()}
    rows = PulledStudy.objects.filter(pull__in=by_id).values_list("pull", "state")
    for pull_id, state, count in rows.annotate(Count("pk")):
        by_id[pull_id][state] = count
    return [(pull, PullProgress(**states)) for pull, states in counts.items()]


def progress_of(pull: Pull) -> PullProgress:
    return with_progress([pull])[0][1]
