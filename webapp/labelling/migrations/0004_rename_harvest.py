"""A new name in Python. The table stays as it is."""

from django.db import migrations, models

CHANGES = [
    migrations.RenameModel("Harvest", "Sampling"),
    migrations.AlterModelTable("sampling", "labelling_harvest"),
    migrations.AlterField(
        "sampling",
        "study",
        models.OneToOneField("studies.study", models.CASCADE, related_name="sampling"),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("labelling", "0003_search_stored_pictures")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=CHANGES)]
