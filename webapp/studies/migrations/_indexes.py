"""Migrations and the models share this, so it must not change."""

from typing import Any

from django.db import models


class SQLiteIndex(models.Index):
    """PostgreSQL gets none: it would refuse a study whose long names overflow the index's row."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **options: Any) -> Any:
        return _if_sqlite(schema_editor, super().create_sql(model, schema_editor, using, **options))

    def remove_sql(self, model: Any, schema_editor: Any, **options: Any) -> Any:
        return _if_sqlite(schema_editor, super().remove_sql(model, schema_editor, **options))


def _if_sqlite(schema_editor: Any, statement: Any) -> Any:
    return statement if schema_editor.connection.vendor == "sqlite" else "SELECT 1"
