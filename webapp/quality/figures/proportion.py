from typing import Self

from ml.evaluation import wilson
from ml.findings import Value


class Proportion(Value):
    count: int
    n: int
    value: float | None = None
    interval: tuple[float, float] | None = None  # Wilson's, 95%

    @classmethod
    def of(cls, count: int, n: int) -> Self:
        if not n:
            return cls(count=0, n=0)
        return cls(count=count, n=n, value=count / n, interval=wilson(count / n, n))
