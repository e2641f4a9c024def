from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("playback", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(model_name="playback", name="progress"),
    ]
