import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0015_report_advice"),
    ]

    operations = [
        migrations.CreateModel(
            name="Interval",
            fields=[
                ("indication", models.CharField(max_length=16, primary_key=True, serialize=False)),
                (
                    "length",
                    models.PositiveSmallIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(104),
                        ],
                        verbose_name="within",
                    ),
                ),
                (
                    "unit",
                    models.CharField(
                        choices=[("week", "weeks"), ("month", "months")],
                        default="month",
                        max_length=8,
                    ),
                ),
                ("source", models.CharField(max_length=100)),
            ],
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_on", models.DateField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Not booked"),
                            ("booked", "Booked"),
                            ("done", "Done"),
                            ("declined", "Declined"),
                        ],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("day", models.DateField(null=True)),
                ("note", models.TextField(blank=True)),
                ("cancelled_because", models.TextField(blank=True)),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "repeat",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recall",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["due_on", "id"],
            },
        ),
    ]
