import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0002_imported_spellings"),
    ]

    operations = [
        migrations.AddField(
            model_name="targetsettings",
            name="intubation_guideline",
            field=models.CharField(
                default="ESGE 2017", max_length=100, verbose_name="guideline for cecal intubation"
            ),
        ),
        migrations.AddField(
            model_name="targetsettings",
            name="intubation_percent",
            field=models.FloatField(
                default=90,
                validators=[
                    django.core.validators.MinValueValidator(50),
                    django.core.validators.MaxValueValidator(99.9),
                ],
                verbose_name="cecal intubation, at least (%)",
            ),
        ),
    ]
