"""Finding a patient as people type: in any order and case, without accents or punctuation."""

import re
from typing import Any

from anyascii import anyascii
from django.db import connection, models

LONGEST_PART = 200  # three of them fit in a row of a PostgreSQL index


def words(text: str) -> list[str]:
    """`O'Neill^Zoë` becomes `oneill` and `zoe`."""
    parts = re.split(r"[\s^=,]+", anyascii(text).lower())
    return [word for part in parts if (word := re.sub(r"[^a-z0-9]", "", part))]


def matching(text: str) -> models.Q:
    """Studies that hold every word. Text with no word in it, such as `%`, finds nothing."""
    wanted = [models.Q(search_text__contains=word) for word in dict.fromkeys(words(text))]
    return models.Q(*wanted) if wanted else models.Q(pk__in=[])


class SearchText(models.TextField):
    """Fills itself on saving. The name comes first, so it also sorts by patient."""

    def pre_save(self, model_instance: models.Model, add: bool) -> str:
        sources = ("patient_name", "patient_id", "accession_number")
        parts = (" ".join(words(getattr(model_instance, name))) for name in sources)
        text = " ".join(part[:LONGEST_PART] for part in parts)
        setattr(model_instance, self.attname, text)
        return text

    def deconstruct(self) -> Any:
        """To migrations it is a plain text column, so they need not import this."""
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.TextField", args, options


def unindexed(wanted: models.Q) -> models.Q | models.Case:
    """A filter that SQLite cannot see into, so that it walks the index of the sort or grouping.

    Without statistics it would take the index of a filter, read every wide row and sort them all.
    """
    if wanted and connection.vendor == "sqlite":
        return models.Case(models.When(wanted, then=True), default=False)
    return wanted
