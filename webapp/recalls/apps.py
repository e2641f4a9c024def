from django.apps import AppConfig


class RecallsConfig(AppConfig):
    name = "webapp.recalls"

    def ready(self) -> None:
        from webapp.recalls.changes import follow_study
        from webapp.studies.changes import study_changed

        study_changed.connect(follow_study)
