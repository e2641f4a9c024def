"""Let a month pass."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from webapp.operations.models import Policy
from webapp.operations.retention.removal import remove_what_is_due
from webapp.studies.models import Instance, Study

LONG = timedelta(days=31)


def set_policy():
    Policy(pk=1, days=30, changed_at=timezone.now() - LONG).save()


def age():
    for model in (Study, Instance):
        model.objects.update(received_at=F("received_at") - LONG)


def expire():
    set_policy()
    age()
    remove_what_is_due()
