from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "webapp.api"

    def ready(self) -> None:
        import webapp.api.tokens  # noqa: F401
