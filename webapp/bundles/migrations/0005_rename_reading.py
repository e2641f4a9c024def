"""A new name in Python. The table stays as it is."""

from django.db import migrations

CHANGES = [
    migrations.RenameModel("Reading", "Prediction"),
    migrations.AlterModelTable("prediction", "bundles_reading"),
]


class Migration(migrations.Migration):
    dependencies = [("bundles", "0004_kinds_of_reanalysis")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=CHANGES)]
