from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    for study in apps.get_model("studies", "Study").objects.iterator():
        study.save(update_fields=["search_text"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0006_search")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
