"""One pass over the selected studies, which leaves what the figures need of each in arrays.

Fetching 100,000 rows, or calling Django's date functions on SQLite, takes longer than a page may.
So the database packs small values into one number, and joins the values of like studies as text.
The packing alone saves up to 30% of this pass.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import (
    Aggregate,
    BigIntegerField,
    Case,
    Count,
    Expression,
    F,
    Q,
    QuerySet,
    TextField,
    Value,
    When,
)
from django.db.models.functions import Cast, Coalesce

from ml.evaluation import Array
from webapp.quality.selection import Dimension, Selection
from webapp.studies.models.study import COUNTED_BY, Study
from webapp.studies.search import unindexed

MISSING = -1
_BITS = 4
_NULL = 2**_BITS - 1
_PACKED = 63 // _BITS  # any further small facts travel alone

Facts = Mapping[str, Expression]  # whole numbers by name, and never null


class Small(Coalesce):
    """A fact from 0 to 14, or null for `MISSING`. They share one number."""

    def __init__(self, value: Expression | F) -> None:
        super().__init__(value, _NULL, output_field=BigIntegerField())


def one_if(condition: Q) -> Small:
    return Small(Case(When(condition, then=1), default=0))


class _Joined(Aggregate):
    template = "STRING_AGG((%(expressions)s)::text, ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="GROUP_CONCAT(%(expressions)s)")


@dataclass(frozen=True)
class StudyTable:
    """A column for each fact, and for each dimension one of places in its list of names."""

    columns: dict[str, Array]
    names: dict[Dimension, list[str]]

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self[Dimension.MONTH])

    def is_in(self, dimension: Dimension, name: str) -> Array:
        return np.array([each == name for each in self.names[dimension]], bool)[self[dimension]]

    def where(self, is_wanted: Array) -> "StudyTable":
        rows = np.flatnonzero(is_wanted)
        return StudyTable(
            {name: column.take(rows) for name, column in self.columns.items()}, self.names
        )

    def groups(self, by: Dimension | None) -> list[dict[str, Any]]:
        """The fields of each `Group` that has studies. Without a dimension there is always one."""
        if by is None:
            return [{}]
        places = np.flatnonzero(np.bincount(self[by]))
        return [{"dimension": by, "name": self.names[by][place]} for place in places]

    def counts(
        self, by: Dimension | None, shape: tuple[int, int], first: Array, second: Array
    ) -> Array:
        """For each of `groups`, how many studies have each pair of values."""
        size = shape[0] * shape[1]
        cells = first.astype(np.int32) * shape[1] + second
        if by:
            cells += self[by].astype(np.int32) * size
        tables = np.bincount(cells, minlength=size * (len(self.names[by]) if by else 1))
        tables = tables.reshape(-1, *shape)
        return tables[tables.any(axis=(1, 2))] if by else tables

    def split(self, by: Dimension | None, values: Array) -> list[Array]:
        """For each of `groups`, the values of its studies."""
        if by is None:
            return [values]
        parts = np.split(values[self[by].argsort(kind="stable")], np.bincount(self[by]).cumsum())
        return [part for part in parts if len(part)]


def load_study_table(selection: Selection, facts: Facts, *among: Q) -> StudyTable:
    small = [name for name, fact in facts.items() if isinstance(fact, Small)]
    weights = (Cast(Value(1 << _BITS * n), BigIntegerField()) for n in count())
    terms = [facts[name] * weight for name, weight in zip(small[:_PACKED], weights, strict=False)]
    joined = {name: fact for name, fact in facts.items() if name not in small[:_PACKED]}
    studies = Study.objects.filter(unindexed(selection.condition()), *among).order_by()
    rows = _rows(studies, days=F("performed_on"), packed=sum(terms[1:], terms[0]), **joined)
    columns = {name: _numbers(row[name] for row in rows) for name in joined}
    packed = _numbers(row["packed"] for row in rows)
    for n, name in enumerate(small):
        values = (packed >> _BITS * n & _NULL if n < _PACKED else columns[name]).astype(np.int8)
        columns[name] = np.where(values == _NULL, MISSING, values)

    days = _numbers(row["days"].replace("-", "") for row in rows)
    months = np.flatnonzero(np.bincount(days // 100))
    names = {Dimension.MONTH: [f"{month // 100:04}-{month % 100:02}" for month in months.tolist()]}
    columns[Dimension.MONTH] = _narrow(months.searchsorted(days // 100))
    sizes = [row["size"] for row in rows]
    for dimension in map(Dimension, COUNTED_BY):
        names[dimension] = sorted({row[dimension] for row in rows}, key=_nameless_last)
        place_of = {name: place for place, name in enumerate(names[dimension])}
        columns[dimension] = _narrow([place_of[row[dimension]] for row in rows]).repeat(sizes)
    return StudyTable(columns, names)


def _rows(studies: QuerySet[Study], **values: Any) -> list[dict[str, Any]]:
    """The aggregates of a row meet its studies in one order."""
    joined = {name: _Joined(value) for name, value in values.items()}
    rows = studies.values(*COUNTED_BY).annotate(size=Count("*"), **joined)
    if connection.vendor == "sqlite":
        return list(rows)
    with transaction.atomic(), connection.cursor() as cursor:
        # PostgreSQL expects far more groups than there are, and would sort the studies on disk.
        cursor.execute("SET LOCAL work_mem = '128MB'; SET LOCAL enable_sort = off")
        return list(rows)


def _numbers(texts: Iterable[str]) -> Array:
    return np.fromstring(",".join(texts), np.int64, sep=",")


def _narrow(places: Any) -> Array:
    """Numpy sorts numbers of up to 16 bits in linear time."""
    return np.asarray(places, np.min_scalar_type(np.max(places, initial=0).astype(int)))


def _nameless_last(name: str) -> tuple[bool, str, str]:
    return not name, name.casefold(), name
