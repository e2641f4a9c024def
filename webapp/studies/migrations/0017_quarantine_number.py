"""A new name in Python. The column stays as it is."""

from django.db import migrations, models

from webapp.studies.migrations._indexes import SQLiteIndex

CHANGES = [
    migrations.RemoveIndex("study", "quality_figures"),
    migrations.RemoveConstraint("study", "one_study_per_uid"),
    migrations.RenameField("study", "namesake", "quarantine_number"),
    migrations.AlterField(
        "study", "quarantine_number", models.PositiveIntegerField(default=0, db_column="namesake")
    ),
    migrations.AddConstraint(
        "study",
        models.UniqueConstraint(fields=("uid", "quarantine_number"), name="one_study_per_uid"),
    ),
    migrations.AddIndex(
        "study",
        SQLiteIndex(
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
                "quarantine_number",
                "sigmoidoscopy",
                "gaps",
                "inspection_s",
                "automatic_whole",
                "incomplete",
            ],
            name="quality_figures",
        ),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("studies", "0016_removed_objects")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=CHANGES)]
