"""Tells the apps above `studies` that a study's report, result or patient has changed."""

from enum import StrEnum

from django.dispatch import Signal

from webapp.studies.models import Study


class Change(StrEnum):
    SIGNED = "signed"  # the first version, or an amendment
    WITHDRAWN = "withdrawn"
    REINSTATED = "reinstated"
    PATIENT_CORRECTED = "patient_corrected"
    ANALYSED = "analysed"  # an analysis has ended, with a result or without one


# With `study` and `change`. Receivers run in the change's own transaction, which holds the
# study's lock, so what they write is kept or lost with it.
study_changed = Signal()


def announce(study: Study, change: Change) -> None:
    study_changed.send(Study, study=study, change=change)
