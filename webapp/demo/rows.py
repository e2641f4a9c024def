"""Many rows at once."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connections, models

Row = dict[str, Any]


def as_text(row: Row) -> Row:
    """With its JSON encoded, once for all the rows that share it."""
    return {name: each if isinstance(each, str) else json.dumps(each) for name, each in row.items()}


def insert(model: type[models.Model], rows: Iterable[Row]) -> None:
    """Several times quicker than `bulk_create`. Keys are attribute names; the rest are defaults."""
    database, quote = connections[DEFAULT_DB_ALIAS], connections[DEFAULT_DB_ALIAS].ops.quote_name
    fields = {field.attname: field for field in model._meta.concrete_fields}
    defaults = {name: f.get_db_prep_save(f.get_default(), database) for name, f in fields.items()}
    head = f"INSERT INTO {quote(model._meta.db_table)} "
    head += f"({', '.join(quote(str(field.column)) for field in fields.values())}) VALUES "
    places = f"({', '.join(['%s'] * len(fields))})"

    def prepared(row: Row) -> Iterable[Any]:
        ready = {
            name: fields[name].get_db_prep_save(value, database)
            for name, value in row.items()
            if not isinstance(value, str | int | float | None)
        }
        return (defaults | row | ready).values()

    waiting = iter(rows)
    with database.cursor() as cursor:
        while batch := list(islice(waiting, 30_000 // len(fields))):
            values = [value for row in batch for value in prepared(row)]
            cursor.execute(head + ", ".join([places] * len(batch)), values)
        for statement in database.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)
