from typing import Any

from django.db import migrations
from django.db.models import Q

DOUBTFUL = 3


def fill(apps: Any, schema_editor: object) -> None:
    deliveries = apps.get_model("studies", "Delivery").objects
    deliveries.filter(Q(outcome="delivered") | Q(sent_at__isnull=False)).update(was_sent=True)
    studies = apps.get_model("studies", "Study").objects
    studies.filter(Q(result__isnull=False) | Q(report__isnull=False)).update(rules=1)
    studies.filter(result=None, report__isnull=False).update(urgency=DOUBTFUL)
    for study in studies.filter(procedure="capsule").iterator():
        automatic = study.report.result if study.report else study.result
        study.automatic_whole = automatic.findings_json["score"]
        study.save(update_fields=["automatic_whole"])
    for study in studies.filter(excluded=True, verdict="inadequate").iterator():
        study.excluded = study.report.exclusions != ["incomplete"]
        study.save(update_fields=["excluded"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0010_gaps_and_withdrawal")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
