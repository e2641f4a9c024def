"""What version 0.2 cut from videos has not met the text detector, so a worker owes it that."""

from typing import Any

from django.db import migrations
from django.utils import timezone


def owe_a_search(apps: Any, _: Any) -> None:
    for name in ("Still", "Clip", "ExportPart"):
        stored = apps.get_model("labelling", name).objects.exclude(file="")
        stored.update(due_at=timezone.now(), attempts=0)


class Migration(migrations.Migration):
    # Apart from the new columns: PostgreSQL cannot index a table whose rows have just changed.
    dependencies = [("labelling", "0002_still_chore")]

    operations = [migrations.RunPython(owe_a_search, migrations.RunPython.noop)]
