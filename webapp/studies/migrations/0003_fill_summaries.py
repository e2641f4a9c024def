from typing import Any

from django.db import migrations
from django.db.models import Min
from django.utils import timezone

SEGMENTS = ("right", "transverse", "left")
URGENCY = {"adequate": 1, "inadequate": 2, "indeterminate": 3}


def fill(apps: Any, schema_editor: object) -> None:
    studies = apps.get_model("studies", "Study").objects
    deliveries = apps.get_model("audit", "Event").objects.filter(action="delivered")
    delivered_at = dict(deliveries.values_list("study").annotate(Min("at")).order_by())
    for study in studies.select_related("result").iterator():
        study.performed_on = study.study_date or timezone.localdate(study.received_at)
        study.endoscopist = person(study.physician)
        study.delivered_at = delivered_at.get(study.pk)
        if study.result:
            vars(study).update(summary_of(study.result.findings_json))
        study.save()


def person(dicom_name: str) -> str:
    spelling = next((group for group in dicom_name.split("=") if group.strip("^ ")), "")
    family, *others = (part.strip() for part in spelling.split("^"))
    return ", ".join(filter(None, [family, " ".join(filter(None, others))]))


def summary_of(findings: dict[str, Any]) -> dict[str, Any]:
    segments, is_capsule = findings["segments"], findings["procedure"] == "capsule"
    scores = {name: segments[name]["score"] if segments else None for name in SEGMENTS}
    scores["verdict"] = findings["verdict"]
    return {
        "procedure": findings["procedure"],
        "urgency": URGENCY["indeterminate" if findings["borderline"] else findings["verdict"]],
        "borderline": findings["borderline"],
        "bundle": "{name} {version}".format(**findings["bundle"]),
        "whole": findings.get("score"),
        "withdrawal_s": findings.get("withdrawal_s"),
        "located": findings["colon_located"] if is_capsule else findings["cecum"] != "unknown",
        **scores,
        **{f"automatic_{name}": value for name, value in scores.items()},
    }


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_review"), ("audit", "0001_initial")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
