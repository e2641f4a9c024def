"""Tables as lines of JSON. Both ways use the models of the backup's schema, never today's."""

import gzip
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from ml.errors import InputError
from webapp.operations.backups.layout import Backup, BackupManifest, Table, written_durably

Model = type[models.Model]
Migrations = Collection[tuple[str, str]]

LEFT_OUT = {
    *("processes_process", "processes_keyprint", "django_session", "operations_lastbackup"),
    "idempotency_submission",
    "playback_playback",  # its surveys are taken again on demand
}
VALUES_PER_STATEMENT = 999  # SQLite's lowest limit
ROWS_PER_FETCH = 500
WRITTEN_AS_TEXT = (date, time, timedelta, Decimal, UUID)


def models_at(migrations: Migrations) -> dict[str, Model]:
    loader = MigrationLoader(None)
    if unknown := sorted(set(migrations) - loader.graph.nodes.keys()):
        raise InputError(f"the data is a later release's: {'.'.join(unknown[0])} is unknown here")
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    tables = {each._meta.db_table: each for each in found if not each._meta.proxy}
    return {name: model for name, model in tables.items() if name not in LEFT_OUT}


@contextmanager
def snapshot() -> Iterator[None]:
    """All that is read inside is of one moment, and no writer waits for it."""
    connection.ensure_connection()
    options = vars(connections["default"])
    usual, options["transaction_mode"] = options.get("transaction_mode"), "DEFERRED"  # SQLite's
    try:
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    finally:
        options["transaction_mode"] = usual


def dump(model: Model, target: Path) -> Table:
    fields, count = model._meta.concrete_fields, 0
    rows = model._base_manager.order_by("pk").values_list(*(each.attname for each in fields))
    encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
    with written_durably(target) as file, gzip.open(file, "wt", 3, encoding="ascii") as lines:
        for row in rows.iterator(ROWS_PER_FETCH):
            lines.write(f"{encode(row)}\n")
            count += 1
    return Table(columns=[str(each.column) for each in fields], rows=count)


@contextmanager
def loading(backup: Backup, manifest: BackupManifest) -> Iterator[None]:
    """Make the backup's schema, fill it and migrate it: all or nothing, with the block."""
    tables = models_at(manifest.migrations)
    with connection.constraint_checks_disabled(), transaction.atomic(durable=True):
        _migrate(set(manifest.migrations))
        for name, table in manifest.tables.items():
            try:
                _fill(tables[name], table, backup.table(name))
            except (DataError, IntegrityError, ValueError) as error:
                cause = str(error).partition("\n")[0]  # the others may quote the row
                raise InputError(f"this database refuses a row of {name}: {cause}") from None
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), [*tables.values()]):
                cursor.execute(statement)
        _migrate()
        yield


def _migrate(wanted: Migrations | None = None) -> None:
    def check_constraints(action: str, *_: object) -> None:
        # PostgreSQL alters no table whose checks are pending, as they are until the commit.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()  # it leaves them all deferred

    executor = MigrationExecutor(connection, check_constraints)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [
        step for step in pending if wanted is None or (step[0].app_label, step[0].name) in wanted
    ]
    executor.migrate(None, plan=plan)


def _fill(model: Model, table: Table, source: Path) -> None:
    """In SQL, since saving a model would set such columns as `auto_now` anew."""
    database = connections["default"]
    by_column = {each.column: each for each in model._meta.concrete_fields}
    fields, quote = [by_column[column] for column in table.columns], database.ops.quote_name
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, table.columns))})"
    places = f"({', '.join(['%s'] * len(fields))})"
    converted = [(place, each) for place, each in enumerate(fields) if not _is_plain(each)]

    def prepared(line: str) -> list[Any]:
        if len(row := json.loads(line)) != len(fields):
            raise ValueError(f"it has {len(row)} values for {len(fields)} columns")
        for place, field in converted:
            if row[place] is not None:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
        return row

    with gzip.open(source, "rt", encoding="ascii") as lines, database.cursor() as cursor:
        if model._base_manager.exists():  # rows that a migration made: the backup has them too
            cursor.execute(f"DELETE FROM {quote(model._meta.db_table)}")
        while rows := list(islice(lines, VALUES_PER_STATEMENT // len(fields))):
            values = list(chain.from_iterable(map(prepared, rows)))
            cursor.execute(f"{into} VALUES {', '.join([places] * len(rows))}", values)


def _is_plain(field: models.Field) -> bool:
    """Then both databases take its values as JSON gives them."""
    if isinstance(field, models.ForeignKey):
        return _is_plain(field.target_field)
    return isinstance(field, models.CharField | models.TextField | models.IntegerField)


def _as_text(value: Any) -> str:
    """Django's own encoder drops microseconds, which the audit seals cover."""
    if isinstance(value, WRITTEN_AS_TEXT):
        return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
