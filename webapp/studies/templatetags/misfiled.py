from django import template
from django.db.models import QuerySet

from webapp.studies.models import Delivery, Study

register = template.Library()


@register.filter
def withdrawals(study: Study) -> QuerySet[Delivery]:
    deliveries = Delivery.objects.of(study).exclude(withdrawal=None)
    return deliveries.select_related("peer", "destination", "withdrawal").order_by("id")
