"""What version 0.2 cut from videos has not met the text detector, so a worker owes it that."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone


def owe_a_search(apps: Any, _: Any) -> None:
    for name in ("Still", "Clip", "ExportPart"):
        stored = apps.get_model("labelling", name).objects.exclude(file="")
        stored.update(due_at=timezone.now(), attempts=0)


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="still",
            name="attempts",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="still",
            name="claimed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="still",
            name="claimed_by",
            field=models.UUIDField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="still",
            name="due_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="still",
            name="problem",
            field=models.TextField(blank=True),
        ),
        migrations.RunPython(owe_a_search, migrations.RunPython.noop),
    ]
