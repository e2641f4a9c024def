"""A new name in Python. The table stays as it is."""

from django.db import migrations

CHANGES = [
    migrations.RenameModel("Part", "UploadPart"),
    migrations.AlterModelTable("uploadpart", "uploads_part"),
]


class Migration(migrations.Migration):
    dependencies = [("uploads", "0002_batches")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=CHANGES)]
