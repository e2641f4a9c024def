from typing import Any

from django.db import migrations
from django.db.models import Min
from django.utils import timezone

from ml.findings import FINDINGS
from webapp.studies.summary import summary_of
from webapp.wording import person


def fill(apps: Any, schema_editor: object) -> None:
    studies = apps.get_model("studies", "Study").objects
    deliveries = apps.get_model("audit", "Event").objects.filter(action="delivered")
    delivered_at = dict(deliveries.values_list("study").annotate(Min("at")).order_by())
    for study in studies.select_related("result").iterator():
        study.performed_on = study.study_date or timezone.localdate(study.received_at)
        study.endoscopist = person(study.physician)
        study.delivered_at = delivered_at.get(study.pk)
        if study.result:
            findings = FINDINGS.validate_python(study.result.findings_json)
            vars(study).update(summary_of(findings, findings))
        study.save()


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_review"), ("audit", "0001_initial")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
