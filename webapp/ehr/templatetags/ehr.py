from typing import Any

from django import template
from django.db.models import Prefetch

from webapp.ehr.routing import lacks_report
from webapp.ehr.text import report_text
from webapp.peers.models import Destination
from webapp.studies.models import Delivery, Study

register = template.Library()


@register.inclusion_tag("ehr/study.html")
def hospital_record(study: Study) -> dict[str, Any]:
    document = None if study.report_is_outdated else study.report or study.result
    queued = Delivery.objects.of(study).exclude(outcome=Delivery.Outcome.SUPERSEDED, was_sent=False)
    of_study = Prefetch("deliveries", queued.select_related("report").order_by("id"))
    destinations = Destination.objects.prefetch_related(of_study)
    return {
        "study": study,
        "text": report_text(document) if document else "",
        "deliveries": [
            each for destination in destinations for each in destination.deliveries.all()
        ],
        "lacking": [
            each for each in destinations if lacks_report(study, each, each.deliveries.all())
        ],
    }
