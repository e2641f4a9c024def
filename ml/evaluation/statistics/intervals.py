"""95% intervals that respect groups: a hundred frames of one video are not a hundred cases."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from ml.evaluation.results import Estimate
from ml.evaluation.statistics.counts import Array, Undefined, wilson

Statistic = Callable[..., float]
RESAMPLES = 1000
MIN_GROUPS = 5  # fewer give too few distinct resamples
DRAWS_AT_ONCE = 1 << 18


class GroupedSample:
    """The group of each case. Its methods take arrays with one row for each case."""

    def __init__(self, groups: Sequence[str] | Array, resamples: int = RESAMPLES) -> None:
        names, self._group = np.unique(groups, return_inverse=True)
        self.n, self.groups, self._resamples = len(groups), len(names), resamples

    def where(self, chosen: Array) -> "GroupedSample":
        return GroupedSample(self._group[chosen], self._resamples)

    def estimate(self, statistic: Statistic, *columns: Array) -> Estimate:
        return self.bootstrap(self.point(statistic, *columns), statistic, *columns)

    def point(self, statistic: Statistic, *columns: Array) -> Estimate:
        try:
            if not self.n:
                raise Undefined("no cases")
            return Estimate(value=statistic(*columns), n=self.n, groups=self.groups)
        except Undefined as reason:
            return Estimate(value=None, n=self.n, groups=self.groups, reason=str(reason))

    def bootstrap(self, point: Estimate, statistic: Statistic, *columns: Array) -> Estimate:
        if point.value is None:
            return point
        try:
            interval = _percentiles(self._resampled(statistic, columns))
        except Undefined as reason:
            return point.model_copy(update={"reason": str(reason)})
        return point.model_copy(update={"interval": interval, "method": "bootstrap by group"})

    def share(self, hits: Array, among: Array | None = None) -> Estimate:
        """Wilson's interval, widened to the bootstrap's where cases share a group."""
        if among is not None:
            return self.where(among).share(hits[among])
        point = self.point(lambda values: float(values.mean()), hits)
        if point.value is None:
            return point
        interval, method = wilson(point.value, self.n), "Wilson"
        if self.groups < self.n:
            counts, sizes = np.bincount(self._group, hits), np.bincount(self._group)
            try:
                shares = [drawn @ counts / (drawn @ sizes) for drawn in self._draws()]
                low, high = _percentiles(np.concatenate(shares))
                interval = min(low, interval[0]), max(high, interval[1])
                method = "Wilson and bootstrap by group"
            except Undefined:
                interval, method = wilson(point.value, self.groups), "Wilson, a case per group"
        update = {"interval": interval, "method": method, "count": int(hits.sum())}
        return point.model_copy(update=update)

    def differs_from_zero(self, statistic: Statistic, *columns: Array) -> Estimate:
        """The two-sided bootstrap p-value."""

        def p_value() -> float:
            values = self._resampled(statistic, columns)
            rarer_side = min((values <= 0).sum(), (values >= 0).sum())
            return float(min(1, 2 * (rarer_side + 1) / (len(values) + 1)))

        return self.point(p_value).model_copy(update={"method": "bootstrap by group"})

    def _draws(self) -> Iterator[Array]:
        """How often each group is drawn: a row for each resample, in blocks of rows."""
        if self.groups < MIN_GROUPS:
            raise Undefined(f"under {MIN_GROUPS} groups")
        random, most = np.random.default_rng(0), max(1, DRAWS_AT_ONCE // self.groups)
        for done in range(0, self._resamples, most):
            drawn = random.integers(
                self.groups, size=(min(most, self._resamples - done), self.groups)
            )
            drawn += np.arange(len(drawn))[:, np.newaxis] * self.groups
            yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)

    def _resampled(self, statistic: Statistic, columns: Sequence[Array]) -> Array:
        cases = np.arange(self.n)
        values = []
        for drawn in chain.from_iterable(self._draws()):
            rows = cases.repeat(drawn[self._group])
            with suppress(Undefined):
                values.append(statistic(*(column[rows] for column in columns)))
        if len(values) < 0.8 * self._resamples:
            raise Undefined("undefined in over a fifth of the resamples")
        return np.array(values)


def _percentiles(values: Array) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    if np.isclose(low, high):
        raise Undefined("the resamples do not vary")
    return float(low), float(high)
