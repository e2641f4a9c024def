from calendar import monthrange
from datetime import MAXYEAR, date
from typing import Any

from django.db import migrations

SHORTEST_MONTHS = 3
NOTE = "Signed before recalls were kept. It may have been repeated already."


def due_after(day: date) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + SHORTEST_MONTHS, 12)
    if year > MAXYEAR:
        return date.max
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def open_recalls(apps: Any, schema_editor: object) -> None:
    """Their indication is unknown, so the shortest interval applies."""
    recall = apps.get_model("recalls", "Recall")
    signed = apps.get_model("studies", "Study").objects.exclude(report=None)
    inadequate = signed.filter(procedure="colonoscopy", verdict="inadequate", sigmoidoscopy=False)
    recall.objects.bulk_create(
        recall(study_id=pk, due_on=due_after(day), note=NOTE)
        for pk, day in inadequate.filter(recall=None).values_list("id", "performed_on")
    )


class Migration(migrations.Migration):
    dependencies = [("recalls", "0001_initial")]
    operations = [migrations.RunPython(open_recalls, migrations.RunPython.noop)]
