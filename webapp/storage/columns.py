"""The columns that name stored objects. The sweep and backups both go by these alone."""

from collections.abc import Iterable, Iterator

from django.db import models
from django.db.models.functions import Cast
from django.db.models.lookups import Contains

Models = Iterable[type[models.Model]]

# Besides every FileField. By name, so that it holds for the models of older schemas too.
LISTS_OF_NAMES = {"dicom_files"}


def file_columns(tables: Models) -> Iterator[tuple[type[models.Model], str]]:
    for model in tables:
        for field in model._meta.concrete_fields:
            if isinstance(field, models.FileField) or field.name in LISTS_OF_NAMES:
                yield model, field.name


def object_names(tables: Models) -> Iterator[str]:
    for model, column in file_columns(tables):
        values = model._base_manager.order_by().values_list(column, flat=True)
        for value in filter(None, values.iterator(500)):
            yield from [value] if isinstance(value, str) else value


def any_name_contains(tables: Models, text: str) -> bool:
    return any(
        model._base_manager.filter(Contains(Cast(column, models.TextField()), text)).exists()
        for model, column in file_columns(tables)
    )
