import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from webapp.studies.migrations._indexes import SQLiteIndex


class Migration(migrations.Migration):
    dependencies = [
        ("peers", "0002_archives"),
        ("studies", "0009_quality_figures"),
    ]

    operations = [
        migrations.CreateModel(
            name="KnownGap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("study_uid", models.CharField(db_index=True, max_length=64)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("pushed", "Pushed"),
                            ("uploaded", "Uploaded"),
                            ("pulled", "Pulled"),
                        ],
                        max_length=16,
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("instance_uid", models.CharField(blank=True, max_length=64)),
                ("cause", models.TextField()),
            ],
            options={
                "ordering": ["number", "cause"],
            },
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("dicom_files", models.JSONField(default=list)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="delivery",
            name="one_delivery",
        ),
        migrations.RemoveConstraint(
            model_name="delivery",
            name="one_signed_delivery",
        ),
        migrations.RemoveIndex(
            model_name="study",
            name="quality_figures",
        ),
        migrations.AddField(
            model_name="instance",
            name="damaged",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="automatic_whole",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="former_patients",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="study",
            name="gaps",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="study",
            name="inspection_s",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="rules",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="settles_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="sigmoidoscopy",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="voided_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="study",
            name="state",
            field=models.CharField(
                choices=[
                    ("received", "Received"),
                    ("analysing", "Analysing"),
                    ("analysed", "Analysed"),
                    ("delivered", "Delivered"),
                    ("skipped", "Skipped"),
                    ("failed", "Failed"),
                    ("withdrawn", "Withdrawn"),
                ],
                db_index=True,
                default="received",
                max_length=16,
            ),
        ),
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
                    "namesake",
                    "sigmoidoscopy",
                    "gaps",
                    "inspection_s",
                    "automatic_whole",
                ],
                name="quality_figures",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="withdrawal",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="deliveries",
                to="studies.withdrawal",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="was_sent",
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                condition=models.Q(("report", None), ("withdrawal", None)),
                fields=("result", "peer"),
                name="one_delivery",
            ),
        ),
        migrations.AddConstraint(
            model_name="delivery",
            constraint=models.UniqueConstraint(
                condition=models.Q(("withdrawal", None)),
                fields=("report", "peer"),
                name="one_signed_delivery",
            ),
        ),
    ]
