from django.db import migrations, models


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
    ]
