from typing import Any

from django.db import migrations, models

from webapp.studies.migrations._indexes import SQLiteIndex


def mark_incomplete(apps: Any, schema_editor: object) -> None:
    studies = apps.get_model("studies", "Study").objects
    studies.filter(report__exclusions__icontains="incomplete").update(incomplete=True)


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0012_recording_outputs"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="study",
            name="quality_figures",
        ),
        migrations.AddField(
            model_name="study",
            name="incomplete",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="indication",
            field=models.CharField(default="unknown", max_length=16),
        ),
        migrations.AddIndex(
            model_name="study",
            index=SQLiteIndex(
                fields=[
                    "unit",
                    "endoscopist",
                    "device",
                    "regimen",
                    "indication",
                    "procedure",
                    "bundle",
                    "performed_on",
                    "state",
                    "origin",
                    "received_at",
                    "delivered_at",
                    "signed_at",
                    "excluded",
                    "verdict",
                    "right",
                    "transverse",
                    "left",
                    "whole",
                    "located",
                    "withdrawal_s",
                    "automatic_verdict",
                    "automatic_right",
                    "automatic_transverse",
                    "automatic_left",
                    "namesake",
                    "sigmoidoscopy",
                    "gaps",
                    "inspection_s",
                    "automatic_whole",
                    "incomplete",
                ],
                name="quality_figures",
            ),
        ),
        migrations.RunPython(mark_incomplete, migrations.RunPython.noop),
    ]
