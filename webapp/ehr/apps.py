from typing import Any

from django.apps import AppConfig


class EhrConfig(AppConfig):
    name = "webapp.ehr"

    def ready(self) -> None:
        from webapp.studies.changes import study_changed

        study_changed.connect(_route)


def _route(**change: Any) -> None:
    from webapp.ehr.routing import route  # every command starts Django, and few need this

    route(**change)
