"""One pass over the selected studies, which leaves a number for each, in arrays.

Fetching 100,000 rows, or calling Django's date functions on SQLite, takes longer than a page may.
So the database packs what a figure needs into one number, and joins those of a group as text.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db.models import (
    Aggregate,
    Case,
    Expression,
    F,
    FloatField,
    Func,
    IntegerField,
    Q,
    QuerySet,
    TextField,
    When,
)
from django.db.models.functions import Cast, Coalesce, Substr

from ml.evaluation.tables import Array
from webapp.quality.selection import Dimension
from webapp.studies.models import Study

NULL = 9  # as a digit
_NOTHING = np.zeros(0, np.int64)


def key_of(dimension: Dimension) -> Expression:
    if dimension is Dimension.MONTH:
        return Substr(Cast("performed_on", TextField()), 1, len("2026-01"))
    # Given a bare column, SQLite would walk its index and fetch every row out of order.
    return Cast(dimension.value, TextField())


def one_if(condition: Q) -> Case:
    return Case(When(condition, then=1), default=0)


class Epoch(Func):
    """A time in seconds from some fixed moment."""

    template = "DATE_PART('epoch', %(expressions)s)"
    output_field = FloatField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="(JULIANDAY(%(expressions)s) * 86400)")


class _Joined(Aggregate):
    template = "STRING_AGG((%(expressions)s)::text, ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s)")


class Digits:
    """Up to nine values from 0 to 8, or null, as one number."""

    def __init__(self, **values: Expression | F) -> None:
        self._places = {name: 10**place for place, name in enumerate(values)}
        terms = [
            Coalesce(value, NULL, output_field=IntegerField()) * self._places[name]
            for name, value in values.items()
        ]
        self.packed = sum(terms[1:], terms[0])

    def digit(self, name: str, numbers: Array) -> Array:
        return numbers // self._places[name] % 10

    def unpack(self, numbers: Array) -> dict[str, Array]:
        return {name: self.digit(name, numbers) for name in self._places}


class Gathered:
    """The value of `number` for each study. A study whose number is null is left out."""

    def __init__(self, studies: QuerySet[Study], number: Any, by: Sequence[Dimension]) -> None:
        self._by = list(dict.fromkeys(by))
        keys = {f"key_{dimension}": key_of(dimension) for dimension in self._by}
        rows = studies.values(**keys).annotate(joined=_Joined(number)).values_list(*keys, "joined")
        self._cells = [
            (names, np.fromstring(joined, np.int64, sep=",")) for *names, joined in rows if joined
        ]

    def all(self) -> Array:
        return np.concatenate([_NOTHING, *(numbers for _, numbers in self._cells)])

    def by(self, dimension: Dimension) -> Iterator[tuple[dict[str, Any], Array]]:
        """The fields of each `Group`, and its numbers. The nameless group is last."""
        groups, position = defaultdict(list), self._by.index(dimension)
        for names, numbers in self._cells:
            groups[names[position]].append(numbers)
        for name in sorted(groups, key=lambda name: (not name, name.casefold(), name)):
            yield {"dimension": dimension, "name": name}, np.concatenate(groups[name])
