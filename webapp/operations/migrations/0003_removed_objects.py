"""The model moves to `studies`. Its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("operations", "0002_last_backup")]
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel("RemovedObject")]
        )
    ]
