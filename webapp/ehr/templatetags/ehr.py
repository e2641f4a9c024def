from typing import Any

from django import template

from webapp.ehr.routing import lacking_report
from webapp.ehr.text import report_text
from webapp.studies.models import Delivery, Study

register = template.Library()


@register.inclusion_tag("ehr/study.html")
def hospital_record(study: Study) -> dict[str, Any]:
    document = None if study.report_is_outdated else study.report or study.result
    deliveries = Delivery.objects.of(study).exclude(destination=None)
    shown = deliveries.exclude(outcome=Delivery.Outcome.SUPERSEDED, was_sent=False)
    return {
        "study": study,
        "text": report_text(document) if document else "",
        "deliveries": shown.select_related("destination", "report").order_by("destination", "id"),
        "lacking": lacking_report(study),
    }
