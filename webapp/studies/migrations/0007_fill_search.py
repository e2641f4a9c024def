import re
from typing import Any

from anyascii import anyascii
from django.db import migrations


def words(text: str) -> str:
    parts = re.split(r"[\s^=,]+", anyascii(text).lower())
    return " ".join(word for part in parts if (word := re.sub(r"[^a-z0-9]", "", part)))


def fill(apps: Any, schema_editor: object) -> None:
    for study in apps.get_model("studies", "Study").objects.iterator():
        sources = (study.patient_name, study.patient_id, study.accession_number)
        study.search_text = " ".join(words(text)[:200] for text in sources)
        study.save(update_fields=["search_text"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0006_search")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
