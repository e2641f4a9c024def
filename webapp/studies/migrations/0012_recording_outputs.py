from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0011_fill_new_summaries"),
    ]

    operations = [
        migrations.AddField(
            model_name="instance",
            name="outputs_file",
            field=models.FileField(blank=True, upload_to=""),
        ),
    ]
