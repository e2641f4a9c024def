from django.db import migrations

from webapp.studies.migrations._indexes import SQLiteIndex


class Migration(migrations.Migration):
    dependencies = [
        ("peers", "0002_archives"),
        ("studies", "0008_delivery_progress"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="study",
            index=SQLiteIndex(
                fields=[
                    "unit",
                    "endoscopist",
                    "device",
                    "regimen",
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
                ],
                name="quality_figures",
            ),
        ),
    ]
