from django.db import migrations, models


class Migration(migrations.Migration):
    """SQLite adds a column that may be null in place, so the table keeps its trigger."""

    dependencies = [
        ("studies", "0014_destinations"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="advice_json",
            field=models.JSONField(null=True),
        ),
    ]
